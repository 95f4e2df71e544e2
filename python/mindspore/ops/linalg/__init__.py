"""Matrix factorisations, solvers and Fourier transforms, as functions and as operator classes."""

from mindspore._functions.fourier import *
from mindspore._functions.linalg import *
from mindspore.ops.linalg.matrices import *
from mindspore.ops.linalg.spectra import *
