"""A valid call of each kind of random draw, which has no record to derive hostile calls from."""

import numpy as np
from op_cases import Call

import mindspore.numpy as mnp
from mindspore import Tensor, mint, ops

WEIGHTS, SHAPE = np.full((2, 3), 0.5, np.float32), (2, 3)
CLASSES = np.array([[1, 2], [0, 3]])

RANDOM_CALLS = {
    "rand": (ops.rand, Call(SHAPE, seed=1)),
    "randn": (mint.randn, Call(2, 3)),
    "normal": (ops.normal, Call(SHAPE, WEIGHTS, 1.0, 1)),
    "uniform": (ops.uniform, Call(SHAPE, 0.0, WEIGHTS)),
    "randint": (ops.randint, Call(0, 5, SHAPE)),
    "numpy.randint": (mnp.randint, Call(0, 5, SHAPE)),
    "random_": (Tensor.random_, Call(WEIGHTS, 0, 5)),
    "exponential_": (Tensor.exponential_, Call(WEIGHTS, 2.0)),
    "randperm": (ops.randperm, Call(5, 1, 1)),
    "Randperm": (lambda n, *settings: ops.Randperm(*settings)(n), Call(np.array([3]), 5, -1)),
    "shuffle": (ops.shuffle, Call(WEIGHTS)),
    "bernoulli": (ops.bernoulli, Call(WEIGHTS, WEIGHTS)),
    "multinomial": (ops.multinomial, Call(WEIGHTS, 2, True)),
    "multinomial_distinct": (ops.multinomial, Call(WEIGHTS, 2, False)),
    "random_categorical": (ops.random_categorical, Call(WEIGHTS, 2)),
    "choice_with_mask": (ops.choice_with_mask, Call(WEIGHTS > 0, 4)),
    "gamma": (ops.gamma, Call(SHAPE, WEIGHTS, WEIGHTS)),
    "random_gamma": (ops.random_gamma, Call(SHAPE, WEIGHTS)),
    "random_poisson": (ops.random_poisson, Call(SHAPE, WEIGHTS)),
    "laplace": (ops.laplace, Call(SHAPE, WEIGHTS, 1.0)),
    "dropout": (ops.dropout, Call(WEIGHTS, 0.5)),
    "uniform_candidate_sampler": (ops.uniform_candidate_sampler, Call(CLASSES, 2, 3, True, 8, 0, True)),
    "log_uniform_candidate_sampler": (ops.log_uniform_candidate_sampler, Call(CLASSES, 2, 3, False, 8)),
}
