"""Sparse tensors. Gradients flow to their values, and the gradient of one has its indices."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any, TypeVar

from mindspore._native import TensorBase, Type, arithmetic, sparse

if TYPE_CHECKING:
    from mindspore._native import Operand, Tensor

    CooParts = tuple[Tensor, Tensor, tuple[int, ...]]
    CsrParts = tuple[Tensor, Tensor, Tensor, tuple[int, ...]]

__all__ = ["COOTensor", "CSRTensor", "RowTensor", "SparseTensor"]

_Self = TypeVar("_Self", bound="SparseBase")
_Matrix = TypeVar("_Matrix", bound="_SparseArithmetic")


class SparseRankError(ValueError, TypeError):
    """A COOTensor's shape is not a matrix's. MindSpore raises one class or the other, depending on the mode."""


def checked(call: str, name: str, value: object, kind: type[_Self]) -> _Self:
    """The argument `name` of `call`, which must be a sparse tensor of that kind."""
    if not isinstance(value, kind):
        raise TypeError(f"{call}: '{name}' must be a {kind.__name__}, got {type(value).__name__}")
    return value


def _shown(tensor: Tensor) -> str:
    gap = "\n" if tensor.ndim > 1 else ""
    return f"Tensor(shape={list(tensor.shape)}, dtype={tensor.dtype}, value={gap}{tensor})"


class SparseBase:
    """Values, the indices that place them, and the shape of the dense tensor."""

    _FIELDS: tuple[str, ...] = ("indices", "values")
    _indices: Tensor
    _values: Tensor
    _shape: tuple[int, ...]

    def _copy_from(self, name: str, other: object, kind: type[SparseBase], *parts: object) -> None:
        if any(part is not None for part in parts):
            raise TypeError(f"{kind.__name__}: the other arguments must be None when '{name}' is given")
        vars(self).update(vars(checked(kind.__name__, name, other, kind)))

    def _with_values(self: _Self, values: Tensor) -> _Self:
        twin = copy.copy(self)
        twin._values = values
        return twin

    @property
    def indices(self) -> Tensor:
        """Where the values lie."""
        return self._indices

    @property
    def values(self) -> Tensor:
        """The stored values."""
        return self._values

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the dense tensor."""
        return self._shape

    @property
    def dtype(self) -> Type:
        """The type of the values."""
        return self._values.dtype

    def __repr__(self) -> str:
        parts = ", ".join(f"{name}={_shown(getattr(self, name))}" for name in self._FIELDS)
        return f"{type(self).__name__}(shape={list(self.shape)}, dtype={self.dtype}, {parts})"


class _SparseArithmetic(SparseBase):
    """What the two formats of matrices share.

    A sum with a dense tensor is dense. A product or quotient has the same entries, whatever the other operand holds
    elsewhere; that may be a number or a tensor that broadcasts.
    """

    # Keeps NumPy from treating the tensor as one object to combine with each of its elements.
    __array_ufunc__ = None

    def _entries(self) -> CooParts:
        raise NotImplementedError

    def _from_entries(self: _Matrix, entries: CooParts) -> _Matrix:
        raise NotImplementedError

    @property
    def size(self) -> int:
        """The number of stored values."""
        return self._values.size

    @property
    def itemsize(self) -> int:
        """Bytes per value."""
        return self.dtype.itemsize

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._shape)

    def astype(self: _Matrix, dtype: Any) -> _Matrix:
        """A copy with the values converted."""
        return self._with_values(self._values.astype(dtype))

    def abs(self: _Matrix) -> _Matrix:
        """The magnitude of each value."""
        return self._with_values(arithmetic.abs(self._values))

    def to_dense(self) -> Tensor:
        """The dense tensor, in which values at the same place add up."""
        return sparse.to_dense(self._entries())

    def __neg__(self: _Matrix) -> _Matrix:
        return self._with_values(-self._values)

    def __add__(self, other: Any) -> Any:
        if isinstance(other, type(self)):
            return self._from_entries(sparse.add(self._entries(), other._entries(), None))
        return sparse.add_dense(self._entries(), other) if isinstance(other, TensorBase) else NotImplemented  # type: ignore[arg-type]

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        return self + -other if isinstance(other, type(self) | TensorBase) else NotImplemented

    def __rsub__(self, other: Any) -> Any:
        return (-self).__add__(other)

    def __mul__(self: _Matrix, other: Operand) -> _Matrix:
        return self._with_values(sparse.multiply(self._entries(), other))

    __rmul__ = __mul__

    def __truediv__(self: _Matrix, other: Operand) -> _Matrix:
        return self._with_values(sparse.divide(self._entries(), other))


class COOTensor(_SparseArithmetic):
    """A matrix that is zero but for `values[i]` at the row and column `indices[i]`, or else a copy of `coo_tensor`."""

    def __init__(self, indices: Any = None, values: Any = None, shape: Any = None, coo_tensor: Any = None) -> None:
        if coo_tensor is not None:
            self._copy_from("coo_tensor", coo_tensor, COOTensor, indices, values, shape)
            return
        if isinstance(shape, tuple | list) and len(shape) != 2:
            raise SparseRankError(f"COOTensor: 'shape' must have 2 sizes, got {shape}")
        self._indices, _, self._shape = sparse.coo(indices, values, shape)
        self._values = values

    def to_tuple(self) -> CooParts:
        """`(indices, values, shape)`."""
        return self._indices, self._values, self._shape

    _entries = to_tuple

    def _from_entries(self, entries: CooParts) -> COOTensor:
        return COOTensor(*entries)

    def to_csr(self) -> CSRTensor:
        """The same matrix in compressed rows."""
        return CSRTensor(*sparse.to_csr(self.to_tuple()))

    def coalesce(self) -> COOTensor:
        """The entries in row-major order, with those at the same place added up."""
        return COOTensor(*sparse.coalesce(self.to_tuple()))

    def add(self, other: COOTensor, thresh: Operand) -> COOTensor:
        """The sum, without the entries whose magnitude is below `thresh`."""
        return COOTensor(*sparse.add(self.to_tuple(), checked("add", "other", other, COOTensor).to_tuple(), thresh))


class SparseTensor(COOTensor):
    """The older name of `COOTensor`."""

    def __init__(self, indices: Tensor, values: Tensor, shape: tuple[int, ...]) -> None:
        super().__init__(indices, values, shape)


class CSRTensor(_SparseArithmetic):
    """A tensor in compressed rows, or else a copy of `csr_tensor`.

    Row `i` has the entries from `indptr[i]` up to `indptr[i + 1]`, each a column in `indices` and one of `values`.
    With more than two axes, each value is a slice over the further ones.
    """

    _FIELDS = ("indptr", "indices", "values")

    def __init__(
        self, indptr: Any = None, indices: Any = None, values: Any = None, shape: Any = None, csr_tensor: Any = None
    ) -> None:
        if csr_tensor is not None:
            self._copy_from("csr_tensor", csr_tensor, CSRTensor, indptr, indices, values, shape)
            return
        self._indptr, self._indices, _, self._shape = sparse.csr(indptr, indices, values, shape)
        self._values = values

    @property
    def indptr(self) -> Tensor:
        """Where each row's entries begin, and the last row's end."""
        return self._indptr

    def to_tuple(self) -> CsrParts:
        """`(indptr, indices, values, shape)`."""
        return self._indptr, self._indices, self._values, self._shape

    def _entries(self) -> CooParts:
        return sparse.to_coo(self.to_tuple())

    def _from_entries(self, entries: CooParts) -> CSRTensor:
        return CSRTensor(*sparse.to_csr(entries))

    def to_coo(self) -> COOTensor:
        """The same matrix by coordinates."""
        return COOTensor(*self._entries())

    def sum(self, axis: int) -> Tensor:
        """The dense sum along `axis`, which stays with size one."""
        return sparse.sum(self._entries(), axis)

    def mv(self, dense_vector: Tensor) -> Tensor:
        """The product with a dense matrix of one column."""
        return sparse.matmul_dense(self._entries(), dense_vector)

    def mm(self, matrix: Tensor | CSRTensor) -> Any:
        """The product with a dense or a sparse matrix, which is of that kind."""
        if isinstance(matrix, CSRTensor):
            return self._from_entries(sparse.matmul(self._entries(), matrix._entries()))
        return sparse.matmul_dense(self._entries(), matrix)

    def add(self, b: CSRTensor, alpha: Operand, beta: Operand) -> CSRTensor:
        """`alpha * self + beta * b`."""
        total: CSRTensor = self * alpha + checked("add", "b", b, CSRTensor) * beta
        return total


class RowTensor(SparseBase):
    """A tensor that is zero but for the slices `values[i]` at `indices[i]`, or else a copy of `row_tensor`."""

    def __init__(self, indices: Any = None, values: Any = None, shape: Any = None, row_tensor: Any = None) -> None:
        if row_tensor is not None:
            self._copy_from("row_tensor", row_tensor, RowTensor, indices, values, shape)
            return
        column, _, self._shape = sparse.row(indices, values, shape)
        self._indices, self._values = column[:, 0], values

    dense_shape = SparseBase.shape


RowTensorInner = RowTensor
