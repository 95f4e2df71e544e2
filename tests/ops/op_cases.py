"""The records of the op table, from which test_op_table.py derives all its checks.

To cover a family of ops, add a file `table_<family>.py` here with a list `CASES` of `OpCase`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

import mindspore as ms

FLOATS = (ms.float32, ms.float64, ms.float16, ms.bfloat16)
SIGNED = (ms.int8, ms.int16, ms.int32, ms.int64)
INTEGERS = (*SIGNED, ms.uint8, ms.uint16, ms.uint32, ms.uint64)
COMPLEX = (ms.complex64, ms.complex128)
REALS = FLOATS + INTEGERS
NUMBERS = REALS + COMPLEX
ORDERED = (*REALS, ms.bool_)
EVERY = (*NUMBERS, ms.bool_)


class Call:
    """The arguments of one call. Arrays, also within lists and tuples, become tensors.

    A float64 array is data: it is converted to each dtype under test, and differentiated. Others stay as they are.
    """

    def __init__(self, *args, **kwargs):
        self.args, self.kwargs = args, kwargs

    def map(self, change):
        """The call with `change` applied to each array, in order."""

        def visit(value):
            if isinstance(value, list | tuple):
                return type(value)(visit(item) for item in value)
            return change(value) if isinstance(value, np.ndarray) else value

        return Call(*visit(self.args), **{name: visit(value) for name, value in self.kwargs.items()})

    def arrays(self):
        found = []
        self.map(found.append)
        return found

    def to(self, function):
        return function(*self.args, **self.kwargs)

    def __repr__(self):
        shown = self.map(lambda array: f"{array.dtype}{list(array.shape)}")
        return f"Call({shown.args}, {shown.kwargs})"


@dataclass
class Raises:
    """A bad call, and the exception class and the words that it must get. Its data is float32."""

    error: type
    words: str
    call: Call


@dataclass
class OpCase:
    name: str
    spellings: Sequence[Callable]
    """Every spelling is checked against the reference. The first also takes all the other checks."""
    reference: Callable
    """Computes the result, or a tuple of them, from arrays: float64, complex128, or integers of the tested dtype."""
    samples: Sequence[Call]
    dtypes: Sequence[ms.Type] = FLOATS
    result: object = None
    """The dtype of the result: None for that of the data, a dtype, a function of the data's, or a tuple of those."""
    errors: Sequence[Raises] = ()
    skip: dict = field(default_factory=dict)
    """Why a check does not apply, by its name: "empty", "special", "gradient" or "second_gradient"."""
    looseness: float = 1.0
    """A factor on the tolerances, for ops whose results cancel."""


def randn(*shape, seed=0):
    """Normal data, which depends only on the shape and the seed."""
    return np.asarray(np.random.default_rng([seed, *shape]).standard_normal(shape))


def uniform(low, high, *shape, seed=0):
    return np.asarray(np.random.default_rng([seed, *shape]).uniform(low, high, shape))


def randint(low, high, *shape, seed=0):
    return np.asarray(np.random.default_rng([seed, *shape]).integers(low, high, shape))


def as_float(dtype):
    """The `result` of an op that computes integers in float32."""
    return dtype if dtype in FLOATS + COMPLEX else ms.float32


def as_real(dtype):
    """The `result` of an op that gives a complex number's part or modulus."""
    return {ms.complex64: ms.float32, ms.complex128: ms.float64}.get(dtype, dtype)
