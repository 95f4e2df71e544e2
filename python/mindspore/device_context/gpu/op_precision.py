"""Hints that allow a GPU less precision. They are checked, and change nothing on the CPU."""

__all__ = ["conv_allow_tf32", "matmul_allow_tf32"]


def _check(call: str, value: object) -> None:
    if not isinstance(value, bool):
        raise TypeError(f"{call}: 'value' must be a bool, got {value!r}")


def conv_allow_tf32(value: bool) -> None:
    """Whether convolutions may round their operands to TF32."""
    _check("conv_allow_tf32", value)


def matmul_allow_tf32(value: bool) -> None:
    """Whether matrix products may round their operands to TF32."""
    _check("matmul_allow_tf32", value)
