"""Communication between the processes of a job, over MPI."""

from mindspore.communication import comm_func as comm_func
from mindspore.communication.management import *
