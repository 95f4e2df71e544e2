"""Every record of the op table, exported in both formats: it gives the reference's result, or is refused."""

import re

import onnxruntime
import pytest
from test_op_table import CASES, check, converted, outputs

import mindspore as ms
from mindspore import Tensor, nn

REFUSALS = "cannot be exported|cannot read a tensor that depends|must return tensors|shapes and dtypes|outlives"


def run_onnx(path, arrays):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    inputs = {f"input{position}": array for position, array in enumerate(arrays)}
    return [Tensor(array) for array in onnxruntime.InferenceSession(path, options).run(None, inputs)]


def run_mindir(path, arrays):
    return outputs(nn.GraphCell(ms.load(path))(*map(Tensor, arrays)))


@pytest.mark.parametrize(("suffix", "run"), [("onnx", run_onnx), ("mindir", run_mindir)])
def test_records(suffix, run, tmp_path):
    path, exported, faults = str(tmp_path / f"op.{suffix}"), set(), []
    cases = [(case, dtype) for case in CASES for dtype in (ms.float32, ms.int32) if dtype in case.dtypes]
    # ONNX Runtime cannot give bfloat16 to NumPy.
    cases = [(case, dtype) for case, dtype in cases if case.result is not ms.bfloat16]
    for case, dtype in cases:
        for sample in case.samples[: 3 if dtype is ms.float32 else 1]:
            call = converted(sample, dtype)

            def function(*tensors, call=call, case=case):
                supply = iter(tensors)
                return call.map(lambda _: next(supply)).to(case.spellings[0])

            try:
                ms.export(function, *map(Tensor, call.arrays()), file_name=path, file_format=suffix.upper())
                check(case, call, dtype, run(path, call.arrays()))
                exported.add((case.name, dtype))
            except Exception as error:
                if not re.search(REFUSALS, str(error)):
                    faults.append(f"{case.name} {dtype} {call}: {error!r:.300}")
    assert not faults, "\n".join(faults)
    assert len(exported) > 0.7 * len(cases)
