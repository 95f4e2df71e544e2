"""Minimisation and assignment. The results are constants to any gradient that is being taken.

As in MindSpore, each function hides the module of its name, so `import a.b.c as d` gives the function.
"""

from mindspore.scipy.optimize.line_search import line_search
from mindspore.scipy.optimize.linear_sum_assignment import linear_sum_assignment
from mindspore.scipy.optimize.minimize import minimize

__all__ = ["line_search", "linear_sum_assignment", "minimize"]
