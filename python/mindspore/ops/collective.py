"""Names that libraries import for training on several devices."""

__all__ = ["ReduceOp"]


class ReduceOp:
    """How a collective operation combines the devices' tensors."""

    SUM = "sum"
    MAX = "max"
    MIN = "min"
    PROD = "prod"
