"""Element-wise, reduction, shape, creation, indexing and matrix functions."""

from mindspore._functions.creation import *
from mindspore._functions.diagonals import *
from mindspore._functions.elementwise import *
from mindspore._functions.indexing import *
from mindspore._functions.layout import *
from mindspore._functions.matrix import *
from mindspore._functions.reduction import *
from mindspore._functions.scattering import *
from mindspore._functions.special import *
from mindspore._functions.statistics import *
