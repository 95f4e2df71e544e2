"""The orthonormal cosine transform of type 2. As in MindSpore, a `norm` of None means "ortho"."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mindspore._native import fourier

if TYPE_CHECKING:
    from mindspore._native import Ints, Tensor

__all__ = ["dct", "dctn", "idct", "idctn"]


def _check_type(name: str, type: int) -> None:
    if type != 2:
        raise ValueError(f"{name}: 'type' must be 2, got {type!r}")


def dct(x: Tensor, type: int = 2, n: int | None = None, axis: int = -1, norm: str | None = None) -> Tensor:
    """The cosine transform along one axis, which is cut short or padded with zeros to the length `n`."""
    _check_type("dct", type)
    return fourier.dct(x, n, axis, norm)


def idct(x: Tensor, type: int = 2, n: int | None = None, axis: int = -1, norm: str | None = None) -> Tensor:
    """The inverse of `dct`."""
    _check_type("idct", type)
    return fourier.idct(x, n, axis, norm)


def dctn(x: Tensor, type: int = 2, s: Ints | None = None, axes: Ints | None = None, norm: str | None = None) -> Tensor:
    """`dct` along several axes: by default all, or the last that `s` has lengths for."""
    _check_type("dctn", type)
    return fourier.dctn(x, s, axes, norm)


def idctn(x: Tensor, type: int = 2, s: Ints | None = None, axes: Ints | None = None, norm: str | None = None) -> Tensor:
    """The inverse of `dctn`."""
    _check_type("idctn", type)
    return fourier.idctn(x, s, axes, norm)
