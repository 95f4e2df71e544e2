"""New tensors of constants and ranges, and what a tensor tells about itself."""

import numpy as np
from op_cases import COMPLEX, EVERY, FLOATS, SIGNED, Call, OpCase, Raises, randn

import mindspore as ms
import mindspore.numpy as mnp
from mindspore import Tensor, mint, ops

X = randn(3, 4, 5)
NEGATIVE = Raises(ValueError, "negative", Call((2, -1), ms.int8))


def made(name, spellings, reference, samples, *errors):
    """Records whose spellings take a dtype after the arguments of `reference`."""
    for dtype in ms.float32, ms.int16:
        calls = [Call(*arguments, dtype) for arguments in samples]
        yield OpCase(f"{name}_{dtype}", spellings, lambda *args: reference(*args[:-1]), calls, [dtype], errors=errors)


def by_keyword(function):
    return lambda *args: function(*args[:-1], dtype=args[-1])


def as_method(method):
    """The dtype comes from the tensor whose method it is."""
    return lambda *args: method(Tensor(1, args[-1]), *args[:-1])


def told(name, questions, reference, result=ms.int64, dtypes=EVERY, samples=(X, X[0, 0])):
    """A record for answers that are Python numbers or tuples."""
    spellings = [lambda x, ask=ask: Tensor(ask(x)) for ask in questions]
    return OpCase(name, spellings, reference, [Call(x) for x in samples], dtypes, result)


SHAPES = [((2, 3),), ((),), ((0, 2),)]
CASES = [
    *made(
        "zeros",
        [
            *(ops.zeros, ops.Zeros(), mnp.zeros, mnp.empty),
            *map(by_keyword, (mint.zeros, mint.empty)),
            *map(as_method, (Tensor.new_zeros, Tensor.new_empty)),
        ],
        np.zeros,
        SHAPES,
        NEGATIVE,
    ),
    *made("ones", [ops.ones, ops.Ones(), mnp.ones, by_keyword(mint.ones), as_method(Tensor.new_ones)], np.ones, SHAPES),
    *made(
        "full",
        [
            by_keyword(ops.full),
            mnp.full,
            as_method(Tensor.new_full),
            lambda shape, value, dtype: ops.fill(dtype, shape, value),
            lambda shape, value, dtype: ops.Fill()(dtype, shape, value),
            lambda shape, value, dtype: ops.FillV2()(Tensor(shape), Tensor(value, dtype)),
        ],
        np.full,
        [((2, 3), 7), ((4,), -1)],
    ),
    *made("eye", [ops.eye, ops.Eye(), by_keyword(mnp.eye)], np.eye, [(2, 3), (4, 1), (0, 0)]),
    *made("numpy.eye", [mnp.eye], np.eye, [(3, 4, 1), (3, 4, -2)]),
    *made("numpy.identity", [mnp.identity], np.identity, [(3,)]),
    *made("numpy.tri", [mnp.tri], np.tri, [(3, 4, 1), (3, 2, -1)]),
    *made("numpy.indices", [mnp.indices], np.indices, [((2, 3),)]),
    *made("arange", [by_keyword(ops.arange), by_keyword(mnp.arange)], np.arange, [(5,), (2, 9, 3), (3, -3, -2)]),
    *made("spaced", [by_keyword(mint.linspace), by_keyword(mnp.linspace)], np.linspace, [(-4, 8, 5), (1, 2, 1)]),
    *made(
        "scalar_to_tensor",
        [ops.scalar_to_tensor, ops.ScalarToTensor(), lambda x, dtype: Tensor(ops.ScalarCast()(x, dtype), dtype)],
        np.array,
        [(3,), (-2.5,)],
    ),
    OpCase("tuple_to_array", [ops.tuple_to_array, ops.TupleToArray()], np.array, [Call((1, 2, 3))], [ms.int32]),
    told("size", [ops.size, ops.numel, ops.Size(), mnp.size, lambda x: ops.shape_mul(x.shape)], np.size),
    told("rank", [ops.rank, ops.Rank(), Tensor.dim], np.ndim),
    told("shape", [ops.shape, ops.Shape(), ops.dyn_shape, ops.TensorShape()], lambda x: np.array(x.shape)),
    told("itemsize", [lambda x: x.itemsize, lambda x: ops.DType()(x).itemsize], lambda x: x.itemsize, dtypes=SIGNED),
    told("nbytes", [lambda x: x.nbytes], lambda x: x.nbytes, dtypes=SIGNED),
    told("is_complex", [ops.is_complex], np.iscomplexobj, ms.bool_),
    told("is_signed", [Tensor.is_signed], lambda x: x.dtype.kind in "ifc", ms.bool_, (*FLOATS, *COMPLEX, ms.uint8)),
    told("is_tensor", [ops.is_tensor, lambda x: not mnp.isscalar(x)], lambda x: not np.isscalar(x), ms.bool_),
    told("is_nonzero", [ops.is_nonzero], lambda x: bool(x.item()), ms.bool_, samples=(randn(), np.zeros(()))),
]
