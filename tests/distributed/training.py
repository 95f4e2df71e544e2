"""Trains a small network in several ways, each rank on its part of every batch, and saves the weights."""

import os
import re
import signal
import sys

import numpy as np

import mindspore as ms
from mindspore import Tensor, communication, nn
from mindspore.dataset import NumpySlicesDataset
from mindspore.train import Model

STEPS, BATCH = 6, 8
GENERATOR = np.random.default_rng(0)
IMAGES = GENERATOR.standard_normal((STEPS, BATCH, 3, 8, 8), np.float32)
LABELS = GENERATOR.integers(0, 5, (STEPS, BATCH), np.int32)


def network(seed, norm):
    ms.set_seed(seed)
    # The wide layer needs a bucket of its own.
    layers = nn.Conv2d(3, 8, 3), norm(8), nn.Tanh(), nn.Flatten(), nn.Dense(512, 600), nn.Tanh(), nn.Dense(600, 5)
    return nn.SequentialCell(*layers).set_train()


def with_model(net, images, labels):
    data = NumpySlicesDataset((np.concatenate(images), np.concatenate(labels)), ["x", "y"], shuffle=False)
    Model(net, nn.CrossEntropyLoss(), nn.Momentum(net.trainable_params(), 0.02, 0.9)).train(
        1, data.batch(len(labels[0]))
    )


def by_hand(net, images, labels):
    optimizer = nn.Adam(net.trainable_params(), 1e-3, eps=1e-3)
    gradient = ms.grad(nn.WithLossCell(net, nn.CrossEntropyLoss()), None, optimizer.parameters)
    reducer = nn.DistributedGradReducer(optimizer.parameters) if communication.GlobalComm.INITED else tuple
    for x, y in zip(images, labels, strict=True):
        optimizer(reducer(gradient(Tensor(x), Tensor(y))))
    return optimizer


def resumably(net, images, labels, file=None, last_step=None):
    """With a `last_step`, this process is killed before it saves that step."""
    optimizer = nn.Momentum(net.trainable_params(), 0.02, 0.9)
    step = nn.TrainOneStepCell(nn.WithLossCell(net, nn.CrossEntropyLoss()), optimizer)
    if file and os.path.exists(file):
        ms.load_checkpoint(file, step)
    for number in range(optimizer.global_step.item(), STEPS):
        if number == last_step:
            os.kill(os.getpid(), signal.SIGKILL)
        step(Tensor(images[number]), Tensor(labels[number]))
        if file and communication.get_rank() == 0:
            ms.save_checkpoint(step, file)


def weights(net):
    return np.concatenate([parameter.asnumpy().ravel() for parameter in net.get_parameters()])


def alone(train):
    train(net := network(0, nn.BatchNorm2d), IMAGES, LABELS)
    return weights(net)


def main(folder, job="compare"):
    communication.init()
    rank, size = communication.get_rank(), communication.get_group_size()
    ms.set_auto_parallel_context(parallel_mode="data_parallel", gradients_mean=True, parameter_broadcast=True)
    data, results = (IMAGES[:, rank::size], LABELS[:, rank::size]), {}

    def run(name, train, *arguments):
        # The ranks start from different weights.
        returned = train(net := network(rank, nn.SyncBatchNorm), *data, *arguments)
        results[name] = weights(net)
        return returned

    if job != "compare":
        run("resumably", resumably, f"{folder}/last.ckpt", 3 if job == "die" and rank == 1 else None)
    for mode in (ms.PYNATIVE_MODE, ms.GRAPH_MODE) if job == "compare" else ():
        ms.set_context(mode=mode)
        for is_sharded in False, True:
            ms.set_auto_parallel_context(enable_parallel_optimizer=is_sharded)
            with ms.profiler.profile() as profile:
                run(f"with_model {mode} {is_sharded}", with_model)
            moments = run(f"by_hand {mode} {is_sharded}", by_hand).moment1
            assert sum(moment.size > 0 for moment in moments) < len(moments) or not is_sharded
            # The last layer's sum starts before the first layer's gradient is made.
            steps = re.findall("StartSum|Conv2dWeightGrad", str(profile.plans()))
            assert steps.index("StartSum") < steps.index("Conv2dWeightGrad")
    np.savez(f"{folder}/weights_{rank}.npz", **results)


if __name__ == "__main__":
    main(*sys.argv[1:])
