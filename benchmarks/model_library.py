"""Times models of mindcv, unmodified, beside their twins from timm on PyTorch, in training and in inference.

PyTorch runs each in both memory formats, and the faster counts. The twins have their own random weights, so only
their parameter counts are compared here.
"""

import argparse
import contextlib

import numpy as np
from harness import Contestant, figure, print_header, print_row, race

TWINS = {
    "resnet50": "resnet50",
    "resnext50_32x4d": "resnext50_32x4d",
    "densenet121": "densenet121",
    "regnet_y_800mf": "regnety_008",
    "mobilenet_v3_large_100": "mobilenetv3_large_100",
    "efficientnet_b0": "efficientnet_b0",
    "ghostnet_100": "ghostnet_100",
    "convnext_tiny": "convnext_tiny",
    "vit_b_32_224": "vit_base_patch32_224",
    "swin_tiny": "swin_tiny_patch4_window7_224",
}
BATCHES = {"training": 8, "inference": 1}


def in_mindspore(name, images, labels, is_training):
    import mindcv

    import mindspore as ms

    net, images, labels = mindcv.create_model(name).set_train(is_training), ms.Tensor(images), ms.Tensor(labels)
    size = sum(weight.size for weight in net.trainable_params())
    if not is_training:
        return lambda _: (net(images).asnumpy(), size)[1]
    optimizer = ms.nn.Momentum(net.trainable_params(), 1e-4, 0.9)
    step = ms.nn.TrainOneStepCell(ms.nn.WithLossCell(net, ms.nn.CrossEntropyLoss()), optimizer)
    return lambda _: (step(images, labels).item(), size)[1]


def in_torch(name, images, labels, is_training, memory_format):
    import timm
    import torch

    memory_format = getattr(torch, memory_format)
    net = timm.create_model(TWINS[name]).train(is_training).to(memory_format=memory_format)
    images, labels = torch.tensor(images).to(memory_format=memory_format), torch.tensor(labels).long()
    size = sum(weight.numel() for weight in net.parameters())
    optimizer = torch.optim.SGD(net.parameters(), 1e-4, 0.9, fused=True)

    @torch.inference_mode()
    def infer(_):
        net(images)
        return size

    def train(_):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(net(images), labels).backward()
        optimizer.step()
        return size

    return train if is_training else infer


def prepare(name, task, contestant):
    """A step, which gives the number of the model's parameters."""
    generator, batch = np.random.default_rng(0), BATCHES[task]
    data = generator.standard_normal((batch, 3, 224, 224), np.float32), generator.integers(0, 1000, batch, np.int32)
    if contestant == "rustspore":
        return in_mindspore(name, *data, task == "training")
    return in_torch(name, *data, task == "training", contestant)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=TWINS, default=list(TWINS))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print_header("ms per step", *(cell for task in BATCHES for cell in (task.title(), "PyTorch", "Speed-up")))
    with contextlib.ExitStack() as stack:
        names = "rustspore", "channels_last", "contiguous_format"
        contestants = {name: stack.enter_context(Contestant()) for name in names}
        for model in options.models:
            cells = []
            for task in BATCHES:
                sizes = [contestants[name].ask("load", "model_library", model, task, name)[0][0] for name in names]
                if abs(sizes[0] / sizes[1] - 1) > 0.01:
                    raise SystemExit(f"{model} has {sizes[0]} parameters, and its twin {sizes[1]}")
                ours, *theirs = race(contestants, options.rounds, 0.15).values()
                cells += figure(1e3 * ours), figure(1e3 * min(theirs)), f"{min(theirs) / ours:.2f}"
            print_row(model, *cells)


if __name__ == "__main__":
    main()
