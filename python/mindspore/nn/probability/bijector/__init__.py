"""Invertible functions of each element."""

from mindspore._paths import add_paths
from mindspore.nn.probability.bijector.bijector import Bijector, Invert
from mindspore.nn.probability.bijector.functions import Exp, GumbelCDF, PowerTransform, ScalarAffine, Softplus

__all__ = ["Bijector", "Exp", "GumbelCDF", "Invert", "PowerTransform", "ScalarAffine", "Softplus"]

add_paths(__name__, {"": "exp gumbel_cdf invert power_transform scalar_affine softplus"})
