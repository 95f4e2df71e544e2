"""The ops that write to their first argument."""

import numpy as np
from op_cases import EVERY, FLOATS, NUMBERS, REALS, Call, OpCase, Raises, randn, uniform

from mindspore import Tensor, ops

A, B, ROW = randn(3, 4), uniform(0.5, 2, 3, 4), uniform(0.5, 2, 4)
PAIRS = [Call(A, B), Call(A, ROW), Call(A, 2)]
GROWS = Raises(ValueError, "(4,)", Call(ROW, A))


def written(write):
    """Gives what `write` leaves in a copy of its first argument."""

    def spelling(x, *args):
        write(target := x.copy(), *args)
        return target

    return spelling


def writes(spellings, reference, samples, dtypes=FLOATS, *errors):
    name = spellings[0].__name__
    return OpCase(name, [written(write) for write in spellings], reference, samples, dtypes, errors=errors)


def replaced(x, source):
    return np.broadcast_to(source, x.shape).astype(x.dtype)


CASES = [
    writes([Tensor.add_, ops.assign_add, ops.AssignAdd()], np.add, PAIRS, NUMBERS, GROWS),
    writes([Tensor.sub_, ops.assign_sub, ops.AssignSub()], np.subtract, PAIRS, NUMBERS, GROWS),
    writes([Tensor.mul_], np.multiply, PAIRS, NUMBERS, GROWS),
    writes([Tensor.div_], np.divide, PAIRS, FLOATS, GROWS),
    writes([Tensor.floor_divide_], np.floor_divide, PAIRS, REALS, GROWS),
    writes([Tensor.exp_], np.exp, [Call(A)]),
    writes([Tensor.floor_], np.floor, [Call(A)], REALS),
    writes([Tensor.clamp_], np.clip, [Call(A, -0.5, 0.5), Call(A, None, ROW)]),
    writes([Tensor.masked_fill_], lambda x, mask, value: np.where(mask, value, x), [Call(A, B > 1, 1)], EVERY),
    writes([Tensor.copy_], replaced, PAIRS[:2], EVERY, GROWS),
    writes([ops.assign, ops.Assign(), Tensor.assign_value], replaced, PAIRS[:1], EVERY),
    writes([Tensor.fill_], replaced, [Call(A, 1), Call(A, randn())], EVERY),
    writes([Tensor.zero_], np.zeros_like, [Call(A)], EVERY),
]
