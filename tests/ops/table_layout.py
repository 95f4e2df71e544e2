import numpy as np
from op_cases import EVERY, Call, OpCase, Raises, randint, randn

import mindspore as ms
import mindspore.numpy as mnp
from mindspore import Tensor, mint, ops

X, Y, M, V = randn(3, 4, 5), randn(3, 2, 5), randn(3, 4), randn(5)
NEEDS_ROWS = {"empty": "the sample picks rows"}


def moves(name, spellings, reference, samples, *errors, **options):
    return OpCase(name, spellings, reference, samples, EVERY, errors=errors, **options)


def configured(operator_class):
    """The operator as a function whose further arguments are its settings."""
    return lambda x, *settings: operator_class(*settings)(x)


def padded(x, padding, mode="constant", value=0):
    pairs = np.array(
        [(0, 0)] * (x.ndim - len(padding) // 2) + list(zip(padding[::2], padding[1::2], strict=True))[::-1]
    )
    mode = {"replicate": "edge", "circular": "wrap"}.get(mode, mode)
    grown = np.pad(x, np.maximum(pairs, 0), mode, **({"constant_values": value} if mode == "constant" else {}))
    return grown[tuple(slice(max(-before, 0), min(after, 0) or None) for before, after in pairs)]


def scattered(add):
    def reference(x, axis, index, source):
        result = x.copy()
        for place in np.ndindex(index.shape):
            target = (*place[:axis], index[place], *place[axis + 1 :])
            result[target] = result[target] + source[place] if add else source[place]
        return result

    return reference


def scattered_nd(add):
    def reference(x, indices, updates):
        result = x.copy()
        for place, update in zip(map(tuple, indices), updates, strict=True):
            result[place] = result[place] + update if add else update
        return result

    return reference


def index_added(x, indices, y, axis):
    result = x.copy()
    np.add.at(result, (slice(None),) * axis + (indices,), y)
    return result


def gathered(x, indices, axis, batch_dims=0):
    if batch_dims == 0:
        return np.take(x, indices, axis)
    return np.stack([gathered(a, b, axis - 1, batch_dims - 1) for a, b in zip(x, indices, strict=True)])


def one_hot(indices, depth, on, off, axis):
    return np.moveaxis(np.where(indices[..., None] == np.arange(depth), on, off), -1, axis)


def in_pieces(x, size, axis):
    return np.split(x, range(size, x.shape[axis], size) if isinstance(size, int) else np.cumsum(size)[:-1], axis)


CASES = [
    moves(
        "reshape",
        [ops.reshape, ops.Reshape(), Tensor.reshape, Tensor.view, mnp.reshape, lambda x, shape: x.reshape(*shape)],
        np.reshape,
        [Call(X, (-1, 10)), Call(X, (60,)), Call(randn(), (1, 1))],
        Raises(ValueError, "cannot give shape (7, -1) to a tensor of shape (3, 4, 5)", Call(X, (7, -1))),
        Raises(ValueError, "one -1", Call(X, (-1, -1))),
    ),
    moves(
        "flatten",
        [ops.flatten, ops.Flatten(), lambda x: x.flatten(1), lambda x: mint.flatten(x, 1)],
        lambda x: x.reshape(len(x), 20),
        [Call(X)],
    ),
    moves("Tensor.flatten", [Tensor.flatten], np.ravel, [Call(X), Call(X, "F"), Call(randn())]),
    moves("ravel", [ops.ravel, Tensor.ravel, mnp.ravel, mint.flatten], np.ravel, [Call(X)]),
    moves("view_as", [Tensor.view_as, Tensor.reshape_as], lambda x, y: x.reshape(y.shape), [Call(M, randn(3, 2, 2))]),
    moves("expand_as", [Tensor.expand_as], lambda x, y: np.broadcast_to(x, y.shape), [Call(randn(3, 1), M)]),
    moves("mT", [lambda x: x.mT], lambda x: x.swapaxes(-1, -2), [Call(X)]),
    moves(
        "squeeze",
        [ops.squeeze, Tensor.squeeze, mint.squeeze, mnp.squeeze, configured(ops.Squeeze)],
        np.squeeze,
        [Call(randn(2, 1, 3, 1)), Call(randn(1, 2, 1), -1)],
    ),
    moves(
        "expand_dims",
        [ops.expand_dims, ops.unsqueeze, ops.ExpandDims(), Tensor.unsqueeze, mnp.expand_dims],
        np.expand_dims,
        [Call(X, 1), Call(X, -1)],
        Raises(ValueError, "must be in [-4, 3]", Call(X, 4)),
    ),
    moves(
        "transpose",
        [
            ops.transpose,
            ops.permute,
            ops.Transpose(),
            Tensor.transpose,
            Tensor.permute,
            mint.permute,
            mnp.transpose,
            lambda x, axes: x.permute(*axes),
        ],
        np.transpose,
        [Call(X, (2, 0, -2)), Call(M, (0, 1))],
        Raises(ValueError, "every axis", Call(X, (0, 1))),
    ),
    moves(
        "swapaxes",
        [ops.swapaxes, ops.swapdims, Tensor.swapaxes, Tensor.transpose, mint.transpose, mnp.swapaxes],
        np.swapaxes,
        [Call(X, 0, -1), Call(M, 0, 1)],
    ),
    moves(
        "movedim", [ops.movedim, Tensor.moveaxis, mnp.moveaxis], np.moveaxis, [Call(X, 0, -1), Call(X, (2, 0), (1, 2))]
    ),
    moves(
        "t",
        [ops.t, Tensor.t, Tensor.transpose, lambda x: x.T],
        np.transpose,
        [Call(M), Call(V)],
        Raises(ValueError, "at most 2", Call(X)),
    ),
    moves(
        "broadcast_to",
        [ops.broadcast_to, Tensor.broadcast_to, Tensor.expand, mnp.broadcast_to, configured(ops.BroadcastTo)],
        np.broadcast_to,
        [Call(randn(1), (0, 2)), Call(randn(3, 1), (2, 3, 4))],
        Raises(ValueError, "must broadcast", Call(M, (3, 5))),
        skip=NEEDS_ROWS,
    ),
    moves(
        "narrow",
        [ops.narrow, Tensor.narrow, mint.narrow],
        lambda x, axis, start, n: np.take(x, range(start, start + n), axis),
        [Call(X, 1, 1, 2), Call(X, -1, -2, 2)],
        Raises(ValueError, "do not fit", Call(X, 0, 2, 2)),
    ),
    moves(
        "slice",
        [ops.slice, ops.Slice()],
        lambda x, *_: x[:, 1:3, 2:],
        [Call(X, (0, 1, 2), (-1, 2, 3))],
        Raises(ValueError, "within shape", Call(X, (0, 0, 3), (1, 1, 3))),
    ),
    moves(
        "strided_slice",
        [ops.strided_slice, ops.StridedSlice()],
        lambda x, *_: x[0:2, 3:0:-2],
        [Call(X, (0, 3), (2, 0), (1, -2))],
    ),
    moves(
        "strided_slice_masks",
        [ops.strided_slice],
        lambda x, *_: x[:, None, ..., 2],
        [Call(X, (1, 0, 0, 2), (2, 0, 0, 3), (1, 1, 1, 1), 1, 1, 4, 2, 8)],
    ),
    moves(
        "flip", [ops.flip, Tensor.flip, Tensor.reverse, mnp.flip, configured(ops.ReverseV2)], np.flip, [Call(X, (0, 2))]
    ),
    moves("roll", [ops.roll, Tensor.roll, mnp.roll], np.roll, [Call(X, (1, -7), (0, 2)), Call(X, 3), Call(X, 4, 1)]),
    moves(
        "cat",
        [ops.cat, ops.concat, mint.cat, mnp.concatenate, configured(ops.Concat)],
        np.concatenate,
        [Call([X, Y, X[:, :0]], 1), Call((V, V), -1)],
        Raises(ValueError, "equal except along axis 0", Call([X, Y])),
        Raises(ValueError, "empty", Call([])),
    ),
    moves(
        "stack",
        [ops.stack, mint.stack, mnp.stack, configured(ops.Stack)],
        np.stack,
        [Call([M, -M], 1), Call((randn(), randn()), -1)],
        Raises(ValueError, "must be equal", Call([X, Y])),
    ),
    moves(
        "split",
        [ops.split, Tensor.split, mint.split],
        in_pieces,
        [Call(X, 2, -1), Call(X, [1, 0, 3], 1)],
        Raises(ValueError, "add up to 3", Call(X, [1, 1])),
        Raises(ValueError, "positive", Call(X, 0)),
    ),
    moves(
        "Split",
        [lambda x, count, axis: ops.Split(axis, count)(x), mnp.split],
        np.split,
        [Call(X, 2, 1)],
        Raises(ValueError, "must divide 5", Call(X, 2, 2)),
    ),
    moves(
        "chunk",
        [ops.chunk, Tensor.chunk, mint.chunk],
        lambda x, *_: in_pieces(x, 2, 2),
        [Call(X, 4, 2), Call(X, 3, -1)],
    ),
    moves(
        "unstack",
        [ops.unstack, ops.unbind, Tensor.unbind, configured(ops.Unstack)],
        lambda x, axis: list(np.moveaxis(x, axis, 0)),
        [Call(X, 1), Call(V, 0)],
    ),
    moves(
        "tile",
        [ops.tile, ops.Tile(), Tensor.tile, mnp.tile],
        np.tile,
        [Call(M, (2, 1, 3)), Call(X, (2,)), Call(V, (0,))],
    ),
    moves(
        "repeat",
        [Tensor.repeat],
        lambda x, *counts: np.tile(x, counts),
        [Call(M, 2, 3)],
        Raises(ValueError, "each axis", Call(M, 2)),
    ),
    moves(
        "repeat_interleave",
        [ops.repeat_interleave, Tensor.repeat_interleave, mint.repeat_interleave, mnp.repeat],
        np.repeat,
        [Call(X, 2, 1), Call(M, 3), Call(M, [2, 0, 1], 0), Call(V, np.array([1, 2, 0, 0, 3]), -1)],
        Raises(ValueError, "1 or 3 counts", Call(M, [1, 2], 0)),
    ),
    moves("repeat_elements", [ops.repeat_elements], np.repeat, [Call(X, 2, 1)]),
    moves("ParallelConcat", [ops.ParallelConcat()], np.concatenate, [Call([M[:1], M[1:2]])]),
    moves("row_stack", [ops.row_stack], np.vstack, [Call([V, V])]),
    moves(
        "pad",
        [ops.pad],
        padded,
        [Call(X, (1, 2)), Call(X, (-1, 2, 3, -2), "constant", 1)]
        + [Call(X, (2, 4, 3, -1), mode) for mode in ("reflect", "replicate", "circular")],
        Raises(ValueError, "pairs", Call(X, (1, 2, 3))),
        Raises(ValueError, "do not fit", Call(X, (5, 0), "reflect")),
        Raises(ValueError, "'mode'", Call(X, (1, 1), "edge")),
    ),
    moves("Pad", [configured(ops.Pad), mnp.pad], np.pad, [Call(M, ((1, 0), (2, 3)))]),
    moves(
        "MirrorPad",
        [lambda x, widths, mode: ops.MirrorPad(mode.upper())(x, widths), mnp.pad],
        np.pad,
        [Call(M, np.array([[0, 0], [3, 1]]), "reflect"), Call(M, np.array([[3, 1], [0, 4]]), "symmetric")],
    ),
    moves(
        "meshgrid",
        [ops.meshgrid, mint.meshgrid, mnp.meshgrid, lambda *xs, indexing: ops.Meshgrid(indexing)(xs)],
        np.meshgrid,
        [Call(V, randn(2), randn(3), indexing=way) for way in ("xy", "ij")],
    ),
    moves(
        "tril",
        [ops.tril, Tensor.tril, mnp.tril, configured(ops.Tril)],
        np.tril,
        [Call(X, 0), Call(M, -1), Call(M, 9)],
        Raises(ValueError, "at least 2", Call(V)),
    ),
    moves("triu", [ops.triu, Tensor.triu, mnp.triu, configured(ops.Triu)], np.triu, [Call(X, 0), Call(M, 2)]),
    moves(
        "diagonal",
        [ops.diagonal, Tensor.diagonal, mnp.diagonal],
        np.diagonal,
        [Call(X, 0, 1, 2), Call(X, -1, 2, 0), Call(M, 2, 0, 1), Call(M, 9, 0, 1)],
    ),
    moves(
        "zeros_like",
        [ops.zeros_like, ops.ZerosLike(), mnp.zeros_like, mnp.empty_like, mint.empty_like],
        np.zeros_like,
        [Call(M)],
    ),
    moves("ones_like", [ops.ones_like, ops.OnesLike(), mnp.ones_like], np.ones_like, [Call(M)]),
    moves("full_like", [ops.full_like, mnp.full_like], np.full_like, [Call(M, 3)]),
    moves(
        "identity",
        [ops.identity, ops.deepcopy, ops.Identity(), Tensor.copy, Tensor.clone, mint.clone, mnp.copy, ops.move_to],
        np.copy,
        [Call(M)],
    ),
    moves(
        "unchanged",
        [Tensor.contiguous, Tensor.init_data, lambda x: ops.depend(x, None), lambda x: ops.Depend()(x, x)],
        np.copy,
        [Call(M)],
    ),
    moves(
        "stop_gradient",
        [ops.stop_gradient, ops.StopGradient()],
        np.copy,
        [Call(M)],
        skip={"gradient": "it has none"},
    ),
    moves(
        "gather",
        [ops.gather, Tensor.gather, lambda x, indices, axis, batch_dims=0: ops.Gather(batch_dims)(x, indices, axis)],
        gathered,
        [
            Call(X, randint(-4, 4, 2, 3), 1),
            Call(X, np.array(2), 0),
            Call(X, randint(0, 5, 3, 2), 2, 1),
            Call(X, randint(0, 5, 3, 4), 2, 2),
        ],
        Raises(IndexError, "gather: 'indices' must be in [-3, 3), got 3", Call(X, np.array([3]), 0)),
        Raises(TypeError, "integer dtype", Call(X, V, 0)),
        Raises(ValueError, "'batch_dims'", Call(X, np.array([0]), 1, 1)),
    ),
    moves(
        "index_select",
        [
            ops.index_select,
            Tensor.index_select,
            mint.index_select,
            lambda x, axis, index: ops.SparseGatherV2()(x, index, axis),
        ],
        lambda x, axis, index: np.take(x, index, axis),
        [Call(X, 1, np.array([3, 0], "i"))],
    ),
    moves(
        "gather_elements",
        [
            ops.gather_elements,
            ops.gather_d,
            ops.GatherD(),
            Tensor.gather,
            Tensor.gather_elements,
            mint.gather,
            lambda x, axis, index: mnp.take_along_axis(x, index, axis),
        ],
        lambda x, axis, index: np.take_along_axis(x, index, axis),
        [Call(X, 1, randint(-4, 4, 3, 6, 5))],
    ),
    moves(
        "gather_nd",
        [ops.gather_nd, ops.GatherNd(), Tensor.gather_nd],
        lambda x, at: x[tuple(np.moveaxis(at, -1, 0))],
        [Call(X, randint(0, 3, 3, 2)), Call(X, randint(0, 3, 2, 2, 3))],
        Raises(IndexError, "got 4", Call(X, np.array([0, 4]))),
    ),
    moves(
        "masked_select",
        [ops.masked_select, ops.MaskedSelect(), Tensor.masked_select],
        lambda x, mask: x[np.broadcast_to(mask, x.shape)],
        [Call(X, X > 0), Call(X, V > 0)],
    ),
    OpCase(
        "nonzero",
        [ops.nonzero, ops.argwhere, ops.NonZero(), Tensor.nonzero, mnp.argwhere],
        np.argwhere,
        [Call(X)],
        EVERY[::-1],
        ms.int64,
    ),
    moves(
        "scatter",
        [ops.scatter, Tensor.scatter, mint.scatter],
        scattered(False),
        [Call(X, 1, randint(0, 4, 3, 2, 5), Y)],
    ),
    moves(
        "scatter_add",
        [
            Tensor.scatter_add,
            mint.scatter_add,
            lambda x, *rest: x.copy().scatter_add_(*rest),
            lambda x, axis, at, y: ops.tensor_scatter_elements(x, at, y, axis, "add"),
        ],
        scattered(True),
        [Call(X, 1, randint(0, 4, 3, 2, 5), Y)],
    ),
    moves(
        "tensor_scatter_update",
        [ops.tensor_scatter_update, ops.TensorScatterUpdate()],
        scattered_nd(False),
        [Call(X, np.array([[0, 1], [2, 3], [0, 1]]), randn(3, 5))],
    ),
    moves(
        "tensor_scatter_add",
        [ops.tensor_scatter_add, ops.TensorScatterAdd(), Tensor.scatter_add],
        scattered_nd(True),
        [Call(X, np.array([[0, 1], [2, 3], [0, 1]]), randn(3, 5))],
    ),
    moves(
        "index_add",
        [
            lambda x, *rest: ops.index_add(x.copy(), *rest),
            lambda x, *rest: x.copy().index_add(*rest),
            lambda x, *rest: ops.inplace_index_add(x.copy(), *rest),
            lambda x, at, y, axis: ops.IndexAdd(axis)(x.copy(), at, y),
            lambda x, at, y, axis: ops.InplaceIndexAdd(axis)(x.copy(), at, y),
            lambda x, at, y, axis: mint.index_add(x, axis, at, y),
            lambda x, at, y, axis: x.copy().index_add_(axis, at, y),
        ],
        index_added,
        [Call(X, np.array([1, 1]), Y, 1)],
    ),
    moves(
        "one_hot",
        [ops.one_hot, lambda *args: ops.OneHot(args[-1])(*args[:-1])],
        one_hot,
        [Call(randint(-1, 5, 2, 3), 4, randn(), randn(seed=1), axis) for axis in (-1, 0, 1)],
    ),
    OpCase(
        "linspace",
        [ops.linspace, ops.LinSpace()],
        np.linspace,
        [Call(randn(), randn(seed=1), steps) for steps in (7, 1)],
        skip={"special": "the bounds must be finite"},
    ),
]
