"""Times rustspore beside PyTorch, torch.compile, JAX, ONNX Runtime and OpenVINO, and prints Markdown tables.

Every contestant's results are checked against PyTorch's first. It needs Linux, and `requirements.txt` installed.
"""

import argparse
import contextlib
import dataclasses
import os
import statistics
import subprocess
from pathlib import Path
from unittest import mock

import numpy as np
import single_ops
from harness import Contestant, assert_agree, figure, print_header, print_row, race
from workloads import BY_NAME, NEW_SHAPES, WORKLOADS

OURS = {"PyNative": ("with_mindspore", "pynative"), "Graph": ("with_mindspore", "graph")}
PEERS = {"PyTorch": ("with_torch", "eager"), "torch.compile": ("with_torch", "compile"), "JAX": ("with_jax", "jit")}
RUNTIMES = {"ONNX Runtime": ("with_onnx", "onnxruntime"), "OpenVINO": ("with_onnx", "openvino")}
SECTIONS = ["models", "gemm", "ops", "shapes", "threads", "precision", "memory", "rust"]
AVX2_ONLY = {
    "RUSTSPORE_SIMD": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


def summarise(title, ratios):
    print(f"\n{title}: geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


def time_workload(workload, entries):
    """Each contestant's step time, first step and peak memory."""
    with contextlib.ExitStack() as stack:
        contestants, loaded = {}, {}
        for name, (module, variant) in entries.items():
            contestants[name] = stack.enter_context(Contestant())
            loaded[name] = contestants[name].ask("load", f"models.{module}", workload, variant)
        for name, (results, _) in loaded.items():
            assert_agree(f"{name} on {workload.name}", results, loaded["PyTorch"][0], 5e-4)
        times = race(contestants, rounds=7, seconds=0.25)
        return {name: (times[name], loaded[name][1], contestants[name].ask("memory")) for name in entries}


def time_models(workloads, peers):
    """Prints both tables, and gives each workload's speed-up in our slower mode over the fastest peer."""
    ratios, measured = {}, {}
    print_header("ms per step", *OURS, *peers, "Speed-up")
    for workload in workloads:
        rivals = {name: entry for name, entry in peers.items() if name in PEERS or workload.optimizer is None}
        figures = measured[workload.name] = time_workload(workload, OURS | rivals)
        ratios[workload.name] = min(figures[name][0] for name in rivals) / max(figures[name][0] for name in OURS)
        cells = [figure(1e3 * figures[name][0]) if name in figures else "" for name in OURS | peers]
        print_row(workload.name, *cells, f"{ratios[workload.name]:.2f}")
    for label, second in ("first", False), ("second", True):
        chosen = [ratios[w.name] for w in workloads if w.optimizer and w.name.endswith(" B") == second]
        if chosen:
            summarise(f"Training, {label} sizes", chosen)

    print_header("", "First step's extra, ms", "Slowest peer's first step, s", "Peak MB", "PyTorch's", "Share")
    for name, figures in measured.items():
        extra, memory = (
            max(figures[mode][1] - figures[mode][0] for mode in OURS),
            max(figures[mode][2] for mode in OURS),
        )
        slowest, theirs = max(first for _, first, _ in figures.values()), figures["PyTorch"][2]
        print_row(name, figure(1e3 * extra), figure(slowest), round(memory), round(theirs), f"{memory / theirs:.0%}")
    return ratios


def time_calls(contestants, name, size):
    results = {
        key: contestant.ask("load", "single_ops", name, size, key)[0][0] for key, contestant in contestants.items()
    }
    for key, result in results.items():
        order = np.sort if name == "unique" else np.asarray
        if name not in single_ops.RANDOM:
            assert_agree(
                f"{key} on {name}", [order(result)], [order(results["torch"])], 1e-2 if "bf16" in name else 1e-4
            )
    return race(contestants, rounds=5, seconds=0.05 if name in single_ops.OPS else 0.12)


def time_products():
    with Contestant() as ours, Contestant() as torch, Contestant() as jax:
        print_header("GFLOP/s", "rustspore", "PyTorch", "JAX", "Speed-up")
        for name, (batch, *sizes, _) in single_ops.PRODUCTS.items():
            times = time_calls({"mindspore": ours, "torch": torch, "jax": jax}, name, None)
            rates = [2e-9 * np.prod([*batch, *sizes]) / time for time in times.values()]
            print_row(name, *map(figure, rates), f"{rates[0] / max(rates[1:]):.2f}")


def time_ops():
    with Contestant() as ours, Contestant() as torch:
        ratios = []
        print_header("µs", *(cell for size in single_ops.SIZES for cell in (size.title(), "PyTorch", "Speed-up")))
        for name in single_ops.OPS:
            cells = []
            for size in single_ops.SIZES:
                times = time_calls({"mindspore": ours, "torch": torch}, name, size)
                ratios.append(times["torch"] / times["mindspore"])
                cells += [*(figure(1e6 * time) for time in times.values()), f"{ratios[-1]:.2f}"]
            print_row(name, *cells)
        summarise("Single ops", ratios)


def time_new_shapes():
    print_header("ms per step, every shape new", "rustspore", "PyTorch", "Speed-up")
    for name in "MLP", "LeNet-5", "GPT":
        times = []
        for module, variant in OURS["PyNative"], PEERS["PyTorch"]:
            with Contestant() as contestant:
                contestant.ask("load", f"models.{module}", dataclasses.replace(BY_NAME[name], grows=True), variant)
                times.append(contestant.ask("mean", NEW_SHAPES))
        print_row(name, *(figure(1e3 * time) for time in times), f"{times[1] / times[0]:.2f}")


def time_threads():
    cores = len(os.sched_getaffinity(0))
    counts = [1, cores, 4 * cores]
    print_header(f"ms per step on {cores} cores", *(f"{count} threads" for count in counts))
    for name in "MLP", "LeNet-5", "MobileNet", "LSTM":
        with contextlib.ExitStack() as stack:
            contestants = {}
            for count in counts:
                with mock.patch.dict(os.environ, RUSTSPORE_NUM_THREADS=str(count)):
                    contestants[count] = stack.enter_context(Contestant())
                contestants[count].ask("load", "models.with_mindspore", BY_NAME[name], "pynative")
            print_row(name, *(figure(1e3 * time) for time in race(contestants, rounds=3, seconds=0.25).values()))


def time_mixed_precision():
    variants = "pynative", "O1", "O2", "auto"
    print_header("ms per step", "f32", *(f"bf16, {level}" for level in variants[1:]))
    for name in "GPT", "GPT B":
        with contextlib.ExitStack() as stack:
            contestants = {variant: stack.enter_context(Contestant()) for variant in variants}
            losses = [
                contestants[each].ask("load", "models.with_mindspore", BY_NAME[name], each)[0] for each in variants
            ]
            assert_agree(f"bf16 on {name}", losses[1:], losses[:1] * 3, 2e-2)
            full, *mixed = race(contestants, rounds=5, seconds=0.25).values()
            print_row(name, figure(1e3 * full), *(f"{figure(1e3 * time)} ({full / time:.2f}x)" for time in mixed))


def watch_memory():
    marks = [100, 1000, 10_000]
    print_header("Peak MB after this many steps", *marks)
    for name in "MLP", "LeNet-5":
        with Contestant() as contestant:
            contestant.ask("load", "models.with_mindspore", BY_NAME[name], "pynative")
            peaks = []
            for mark in marks:
                contestant.ask("mean", mark)
                peaks.append(f"{contestant.ask('memory'):.1f}")
            print_row(name, *peaks)


def time_rust():
    subprocess.run(
        ["cargo", "bench", "--quiet", "--package", "rustspore", "--bench", "steps"],
        cwd=Path(__file__).parent,
        check=True,
    )


def plot(ratios, path):
    from matplotlib.figure import Figure

    chart = Figure(figsize=(7, 0.8 + 0.3 * len(ratios)), layout="constrained")
    axes = chart.subplots()
    colours = ["#8c8c8c" if "inference" in name else "#b7410e" for name in ratios]
    axes.bar_label(axes.barh(list(ratios), list(ratios.values()), color=colours), fmt="%.2fx", padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xlabel="Speed-up over the fastest peer (training in red, inference in grey)", xmargin=0.1)
    axes.invert_yaxis()
    chart.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--models", nargs="+", choices=BY_NAME, metavar="NAME")
    parser.add_argument("--quick", action="store_true", help="time the models beside eager PyTorch only")
    parser.add_argument("--avx2", action="store_true", help="like --quick, with both sides limited to AVX2")
    parser.add_argument("--plot", type=Path, help="where to draw the models' speed-ups")
    options = parser.parse_args()
    if options.avx2:
        os.environ.update(AVX2_ONLY)
    if "models" in options.sections:
        workloads = [workload for workload in WORKLOADS if not options.models or workload.name in options.models]
        ratios = time_models(
            workloads, {"PyTorch": PEERS["PyTorch"]} if options.quick or options.avx2 else PEERS | RUNTIMES
        )
        if options.plot:
            plot(ratios, options.plot)
    others = [time_products, time_ops, time_new_shapes, time_threads, time_mixed_precision, watch_memory, time_rust]
    for section, run in zip(SECTIONS[1:], others, strict=True):
        if section in options.sections:
            run()


if __name__ == "__main__":
    main()
