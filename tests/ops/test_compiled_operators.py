"""`ops.Custom` with a function of a shared library."""

import copy
import shutil
import subprocess

import numpy as np
import pytest

import mindspore as ms
from mindspore import Tensor, ops

SOURCE = """
#include <stdint.h>
#include <string.h>

/* The sums of a matrix's rows, and a copy of its last element. */
int RowSums(int nparam, void **params, int *ndims, int64_t **shapes, const char **dtypes, void *stream, void *extra) {
    if (nparam != 3 || ndims[0] != 2 || strcmp(dtypes[0], "float32") || strcmp(dtypes[2], "int64")) return 7;
    float *x = params[0], *sums = params[1];
    for (int64_t i = 0; i < shapes[0][0] * shapes[0][1]; i++) {
        sums[i / shapes[0][1]] += x[i];
        *(int64_t *)params[2] = x[i];
    }
    return 0;
}
int Stateful(void) { return 0; }
int StatefulInit(void) { return 0; }
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    path = tmp_path_factory.mktemp("custom") / "sums.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-x", "c", "-o", path, "-"], input=SOURCE, text=True, check=True)
    return path


def test_values_gradients_and_failure(library):
    def bprop(x, out, dout):
        return (dout[0][:, None].broadcast_to(x.shape),)

    sums = ops.Custom(f"{library}:RowSums", lambda shape: (shape[:1], ()), (ms.float32, ms.int64), "aot", bprop)
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    totals, last = copy.deepcopy(sums)(Tensor(x).T)
    assert (totals.tolist(), last.item()) == (x.sum(0).tolist(), 5)
    assert ms.grad(lambda x: sums(x)[0] * Tensor([1.0, 2.0]))(Tensor(x)).tolist() == [[1] * 3, [2] * 3]
    with pytest.raises(RuntimeError, match="'RowSums' failed with status 7"):
        sums(Tensor(x).double())


@pytest.mark.parametrize(
    ("func", "error", "words"),
    [
        ("{}", ValueError, "must have the form"),
        ("{}:Absent", ValueError, "no function 'Absent'"),
        ("{}.absent:RowSums", OSError, "sums.so.absent"),
        ("{}:Stateful", NotImplementedError, "AotExtra"),
        ("sums.cc:RowSums", NotImplementedError, "not compiled"),
    ],
)
def test_what_cannot_be_loaded(library, func, error, words):
    with pytest.raises(error, match=words):
        ops.Custom(func.format(library), (1,), ms.float32, "aot")
