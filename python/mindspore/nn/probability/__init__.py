"""Probability distributions, and the bijectors that transform them."""

from mindspore.nn.probability import bijector as bijector
from mindspore.nn.probability import distribution as distribution
