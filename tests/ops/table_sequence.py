"""Sequences of labels, and recurrent operators."""

import functools
import itertools

import numpy as np
from op_cases import FLOATS, Call, OpCase, Raises, randn
from scipy import special

import mindspore as ms
from mindspore import ops

FINITE = {"special": "only finite scores have a meaning", "empty": "the lengths name the batch"}
ONCE = {**FINITE, "second_gradient": "it is refused"}
LENGTHS = np.array([4, 3, 2], np.int32)


def sparse(rows):
    """The indices, values and shape."""
    indices = np.array([(i, j) for i, row in enumerate(rows) for j in range(len(row))], np.int64).reshape(-1, 2)
    return indices, np.fromiter(itertools.chain(*rows), np.int64), np.array([len(rows), max(map(len, rows))])


def dense(indices, values, count):
    return [list(values[indices[:, 0] == row]) for row in range(count)]


def read(path, blank, merges):
    return [label for label in ([key for key, _ in itertools.groupby(path)] if merges else path) if label != blank]


def greedy(scores, lengths, merges):
    rows = [read(scores[:n, i].argmax(1), scores.shape[2] - 1, merges) for i, n in enumerate(lengths)]
    return *sparse(rows), np.array([[-scores[:n, i].max(1).sum()] for i, n in enumerate(lengths)])


def summed_paths(logits, paths):
    """Minus the log-probability of all `paths`, each an index into `logits`, and its gradient."""
    logs, expected = special.log_softmax(logits, -1), np.zeros_like(logits)
    scores = np.array([logs[path].sum() for path in paths])
    for path, share in zip(paths, special.softmax(scores), strict=True):
        expected[path] += share
    return -special.logsumexp(scores), np.exp(logs) * expected.sum(-1, keepdims=True) - expected


def ctc(logits, indices, values, lengths, collapses=False, merges=True, skips=False):
    losses, gradient, classes = np.zeros(len(lengths)), np.zeros_like(logits), logits.shape[2]
    for i, (steps, labels) in enumerate(zip(lengths, dense(indices, values, len(lengths)), strict=True)):
        wanted = read(labels, None, collapses)
        paths = [(range(steps), p) for p in np.ndindex((classes,) * steps) if read(p, classes - 1, merges) == wanted]
        if paths:
            losses[i], gradient[:, i] = summed_paths(logits[:, i], paths)
    return losses, gradient


def transducer(logits, labels, input_lengths, label_lengths, blank):
    losses, gradient = np.zeros(len(logits)), np.zeros_like(logits)
    for i, (steps, count) in enumerate(zip(input_lengths, label_lengths, strict=True)):
        paths = []
        for turns in itertools.combinations(range(steps + count - 1), count):
            emitted = [sum(turn < move for turn in turns) for move in range(steps + count)]
            cells = [(move - u, u, labels[i, u] if move in turns else blank) for move, u in enumerate(emitted)]
            paths.append(tuple(zip(*cells, strict=True)))
        losses[i], gradient[i] = summed_paths(logits[i], paths)
    return losses, gradient


def loss_and_gradient(name, run, reference, samples, errors):
    """Two records, as only the loss can be differentiated."""
    both = OpCase(name, [run], reference, samples, errors=errors, skip={**FINITE, "gradient": "see the next record"})
    first = [lambda *call: run(*call)[0]]
    return both, OpCase(f"{name}_alone", first, lambda *call: reference(*call)[0], samples, FLOATS[:2], skip=ONCE)


@functools.cache
def edits(a, b):
    if not (a and b):
        return len(a + b)
    return min(edits(a[1:], b) + 1, edits(a, b[1:]) + 1, edits(a[1:], b[1:]) + (a[0] != b[0]))


def edit_distance(guessed, wanted, normalize):
    pairs = zip(*(dense(*each[:2], each[2][0]) for each in (guessed, wanted)), strict=True)
    return np.array([edits(tuple(a), tuple(b)) / np.float64(len(b) if normalize else 1) for a, b in pairs])


def no_repeats(history, scores, size):
    """Whether each word is banned."""
    banned = np.zeros(scores.shape, bool)
    for at in np.ndindex(scores.shape):
        words = [*history[at[:2]], at[2]]
        banned[at] = any(words[i : i + size] == words[-size:] for i in range(len(words) - size))
    return np.where(banned, np.finfo(np.float32).min, scores)


def lstm_step(sums, cell):
    """For the sums of the input, forget, new and output gates."""
    admit, keep, new, emit = special.expit(sums[0]), special.expit(sums[1]), np.tanh(sums[2]), special.expit(sums[3])
    cell = keep * cell + admit * new
    return emit * np.tanh(cell), cell, admit, new, keep, emit, np.tanh(cell)


def packed_lstm(x, h, c, w, features, size, layers, has_bias, bidirectional, dropout, projection):
    sides, state, flat = 1 + bidirectional, projection or size, iter(w.ravel())

    def take(*shape):
        return np.fromiter(flat, float, np.prod(shape)).reshape(shape)

    inputs = [take(4 * size, features if i < sides else sides * state) for i in range(len(h))]
    hidden = take(len(h), 4 * size, state)
    projections = take(len(h), state, size) if projection else [np.eye(size)] * len(h)
    biases = take(len(h), 4 * size) if has_bias else np.zeros(len(h))
    h, c = h.copy(), c.copy()
    for layer in range(layers):
        outputs = np.zeros((*x.shape[:2], sides, state))
        for side, i in enumerate(range(layer * sides, (layer + 1) * sides)):
            for t in range(len(x))[:: -1 if side else 1]:
                sums = x[t] @ inputs[i].T + h[i] @ hidden[i].T + biases[i]
                emitted, c[i] = lstm_step(np.split(sums, 4, 1), c[i])[:2]
                outputs[t, :, side] = h[i] = emitted @ projections[i].T
        x = outputs.reshape(*x.shape[:2], -1)
    return x, h, c


def dynamic_rnn(x, w, b, h, c, forget_bias):
    steps = [(h[0], c[0])]
    for given in x:
        admit, new, keep, emit = np.split(np.hstack([given, steps[-1][0]]) @ w + b, 4, 1)
        steps.append(lstm_step((admit, keep + forget_bias, new, emit), steps[-1][1]))
    results = list(map(np.stack, zip(*steps[1:], strict=True)))
    return results[0], *results


def dynamic_gru(x, w, u, b, d, h, order, after):
    steps, r, z = [], order.index("r"), order.index("z")
    for given in x:
        outer, inner = np.split(given @ w + b, 3, 1), np.split(h @ u + d, 3, 1)
        reset, update = special.expit(outer[r] + inner[r]), special.expit(outer[z] + inner[z])
        recalled = inner[2] if after else np.split((reset * h) @ u + d, 3, 1)[2]
        new = np.tanh(outer[2] + recalled * (reset if after else 1))
        h = (1 - update) * new + update * h
        steps.append((h, h, update, reset, new, recalled))
    return tuple(map(np.stack, zip(*steps, strict=True)))


def gru_operator(x, w, u, b, d, h, order, after):
    return ops.DynamicGRUV2(gate_order=order, reset_after=after)(x, w, u, b, d, None, h)


X = randn(4, 2, 3)
STEPS = {"empty": "there must be a step", "special": "a NaN's reach depends on the order of the products"}
LABELS = sparse([[0, 0], [1], []])[:2]
GRU = X, randn(3, 6), randn(2, 6), randn(6), randn(6, seed=1), randn(2, 2)

CASES = [
    OpCase(
        "ctc_greedy_decoder",
        [ops.ctc_greedy_decoder, lambda x, lengths, merges: ops.CTCGreedyDecoder(merges)(x, lengths)],
        greedy,
        [Call(randn(9, 3, 3), np.array([9, 6, 0], np.int32), merges) for merges in (True, False)],
        result=(ms.int64, ms.int64, ms.int64, None),
        errors=[Raises(ValueError, "3 lengths of at most 3, got (4, 3, 2)", Call(randn(3, 3, 2), LENGTHS))],
        skip=FINITE,
    ),
    *loss_and_gradient(
        "CTCLoss",
        lambda x, indices, values, lengths, *options: ops.CTCLoss(*options)(x, indices, values, lengths),
        ctc,
        [
            *(Call(randn(4, 3, 3), *LABELS, LENGTHS, *options) for options in [(), (True,), (False, False)]),
            Call(randn(4, 3, 3), *sparse([[0], [1], [0, 1, 0]])[:2], LENGTHS, False, True, True),
        ],
        [
            Raises(ValueError, "at most 2 labels", Call(randn(4, 3, 3), *sparse([[], [], [0, 1, 0]])[:2], LENGTHS)),
            Raises(IndexError, "must be in [0, 3), got 7", Call(randn(4, 3, 3), *sparse([[7]])[:2], LENGTHS)),
        ],
    ),
    *loss_and_gradient(
        "RNNTLoss",
        lambda x, labels, steps, counts, blank: ops.RNNTLoss(blank)(x, labels, steps, counts),
        transducer,
        [Call(randn(3, 4, 3, 4), np.array([[0, 3], [2, -1], [9, 9]]), LENGTHS, np.array([2, 1, 0]), 1)],
        [Raises(IndexError, "'labels' must be in [0, 4)", Call(randn(1, 2, 2, 4), np.array([[4]]), (2,), (1,), 0))],
    ),
    OpCase(
        "EditDistance",
        [lambda guessed, wanted, normalize: ops.EditDistance(normalize)(*guessed, *wanted)],
        edit_distance,
        [
            Call(sparse([[1, 2, 3, 4], [], [5], [7]]), sparse([[2, 3, 9, 4, 4], [1, 2], [], [7]]), normalize)
            for normalize in (True, False)
        ],
        result=ms.float32,
        skip=FINITE,
    ),
    OpCase(
        "NoRepeatNGram",
        [lambda history, scores, size: ops.NoRepeatNGram(size)(history, scores)],
        no_repeats,
        [Call(np.array([[[1, 2, 3, 2, 3], [0, 0, 0, 1, 0]]]), randn(1, 2, 5), size) for size in (1, 2, 3, 5)],
        [ms.float32],
        errors=[Raises(ValueError, "'ngram_size' must be in [1, 1]", Call(np.array([[[0]]]), randn(1, 1, 2), 2))],
    ),
    OpCase(
        "LSTM",
        [lambda x, h, c, w, *settings: ops.LSTM(*settings)(x, h, c, w)[:3]],
        packed_lstm,
        [
            Call(X, randn(1, 2, 2), randn(1, 2, 2, seed=1), randn(40, 1, 1), 3, 2, 1, False, False, 0.0, 0),
            Call(X, randn(4, 2, 2), randn(4, 2, 2, seed=1), randn(208, 1, 1), 3, 2, 2, True, True, 0.0, 0),
            Call(X, randn(2, 2, 1), randn(2, 2, 2), randn(84, 1, 1), 3, 2, 1, True, True, 0.0, 1),
        ],
        errors=[
            Raises(
                ValueError,
                "'w' must hold 40 weights and 8 biases",
                Call(X, randn(1, 2, 2), randn(1, 2, 2), randn(40), 3, 2, 1, True, False, 0.0),
            )
        ],
        skip=STEPS,
    ),
    OpCase(
        "DynamicRNN",
        [lambda x, w, b, h, c, bias: ops.DynamicRNN(forget_bias=bias)(x, w, b, None, h, c)],
        dynamic_rnn,
        [Call(X, randn(5, 8), randn(8), randn(1, 2, 2), randn(1, 2, 2, seed=1), 0.5)],
        skip=STEPS,
    ),
    OpCase(
        "DynamicGRUV2",
        [gru_operator],
        dynamic_gru,
        [Call(*GRU, "rzh", True), Call(*GRU, "zrh", False)],
        errors=[Raises(ValueError, "'gate_order' must be one of", Call(*GRU, "hrz", True))],
        skip=STEPS,
    ),
]
