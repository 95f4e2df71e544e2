"""Times ResNet-18 on one single-thread rank and on two, beside PyTorch's DistributedDataParallel on gloo.

Each rank has a batch of its own, so two that take as long as one have twice its throughput.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import figure, print_header, print_row, timed
from workloads import BY_NAME, MOMENTUM_RATE

WORKLOAD = BY_NAME["ResNet-18"]


def step_in_mindspore(ranks, _):
    from models.with_mindspore import prepare

    import mindspore as ms

    ms.communication.init()
    if ranks > 1:
        ms.set_auto_parallel_context(parallel_mode="data_parallel", gradients_mean=True)
    return prepare(WORKLOAD, "graph")


def step_in_torch(ranks, folder):
    import torch
    from models.with_torch import build, tensors

    torch.distributed.init_process_group("gloo", f"file://{folder}/meeting", None, ranks, int(os.environ["PMI_RANK"]))
    net = build(WORKLOAD)
    net = torch.nn.parallel.DistributedDataParallel(net, gradient_as_bucket_view=True) if ranks > 1 else net
    optimizer = torch.optim.SGD(net.parameters(), MOMENTUM_RATE, 0.9, fused=True)
    images, labels = tensors(*next(WORKLOAD.batches()))

    def step(_):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(net(images), labels).backward()
        optimizer.step()

    return step


def run_job(framework, ranks):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    environment |= {"RUSTSPORE_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}
    launcher = Path(sys.executable).with_name("mpiexec.gforker")
    with tempfile.TemporaryDirectory() as folder:
        command = [launcher, "-n", str(ranks), sys.executable, __file__, "--worker", framework, str(ranks), folder]
        return float(subprocess.check_output(command, env=environment).split()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--worker", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        framework, ranks, folder = options.worker
        step = globals()[f"step_in_{framework}"](int(ranks), folder)
        return print(f" {statistics.median([timed(step, i, 1) for i in range(9)][4:])} ")
    jobs = [(framework, ranks) for framework in ("mindspore", "torch") for ranks in (1, 2)]
    rounds = [[run_job(*job) for job in jobs] for _ in range(options.rounds)]
    medians = list(map(statistics.median, zip(*rounds, strict=True)))
    print_header("ms per step", "One rank", "Two ranks", "Share of twice the throughput")
    for name, (one, two) in ("rustspore", medians[:2]), ("PyTorch", medians[2:]):
        print_row(name, figure(1e3 * one), figure(1e3 * two), f"{one / two:.0%}")


if __name__ == "__main__":
    main()
