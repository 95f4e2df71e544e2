import csv
import json

import numpy as np
import pytest

import mindspore as ms
from mindspore import Tensor, ops, profiler

X = Tensor(np.ones((64, 64), np.float32))


@ms.jit
def step():
    return ops.exp(ops.sin(X @ X) * 2 + 1).sum()


def read_trace(path):
    return json.loads(path.read_text())["traceEvents"]


def test_table_trace_and_plans(tmp_path):
    step()
    with profiler.profile(record_shapes=True) as recording:
        for _ in range(3):
            step()
    rows = [line.split(maxsplit=4) for line in recording.table().splitlines()[1:]]
    assert sum(float(row[0]) for row in rows) == pytest.approx(100, abs=0.5)
    assert [row[3] for row in rows if "matmul" in row[4].lower() and "Float32[64, 64]" in row[4]] == ["3"]
    assert "matmul" in recording.plans().lower()
    recording.export_chrome_trace(tmp_path / "trace.json")
    assert len(read_trace(tmp_path / "trace.json")) == sum(int(row[3]) for row in rows)


def test_a_schedule_saves_each_cycle(tmp_path):
    schedule = profiler.schedule(wait=1, warmup=1, active=2, repeat=2, skip_first=1)
    assert [schedule(number).value for number in range(10)] == [0, 0, 1, 2, 3, 0, 1, 2, 3, 0]
    with profiler.profile(schedule=schedule, on_trace_ready=profiler.tensorboard_trace_handler(tmp_path)) as recording:
        for _ in range(14):
            step()
            recording.step()
    traces = [read_trace(folder / "trace_view.json") for folder in sorted(tmp_path.iterdir())]
    assert [{event["args"]["step"] for event in trace} for trace in traces] == [{3, 4}, {7, 8}]


def test_profiler_writes_on_analyse(tmp_path):
    recording = profiler.Profiler(output_path=tmp_path)
    with pytest.raises(RuntimeError, match="already running"):
        profiler.profile().start()
    X @ X
    recording.analyse()
    (folder,) = tmp_path.iterdir()
    rows = csv.DictReader((folder / "op_statistic.csv").read_text().splitlines())
    assert [row["calls"] for row in rows if "matmul" in row["op"].lower()] == ["1"]


def test_offline_analysis_picks_steps_and_keeps_the_trace(tmp_path):
    with profiler.profile(on_trace_ready=profiler.tensorboard_trace_handler(str(tmp_path))) as recording:
        for op in ops.exp, ops.sin:
            op(X)
            recording.step()
    (trace,) = tmp_path.glob("*/trace_view.json")
    before = read_trace(trace)
    profiler.profiler.analyse(str(tmp_path), pretty=True, step_list=[1])
    with open(trace.with_name("op_statistic.csv")) as file:
        assert [row["op"] for row in csv.DictReader(file)] == ["Sin"]
    assert read_trace(trace) == before and "\n" in trace.read_text()
    trace.write_text("[]")
    with pytest.raises(ValueError, match="is not a trace"):
        profiler.profiler.analyse(str(tmp_path))
    with pytest.raises(ValueError, match="must be a folder that a profiler wrote to"):
        profiler.profiler.analyse(str(tmp_path / "absent"))
