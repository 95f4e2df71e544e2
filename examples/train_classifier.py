"""Trains an image classifier, saves it, loads it into a new network and predicts with that.

With no argument the images are scikit-learn's digits. Given a folder of MNIST-format files, such as Fashion-MNIST's,
a small convolutional network learns all of them. This is an ordinary MindSpore program.
"""

import argparse
import time

import numpy as np

import mindspore as ms
import mindspore.dataset as ds
from mindspore import nn
from mindspore.dataset import transforms, vision
from mindspore.train import Callback, Model, RunContext


def digits() -> tuple[ds.Dataset, ds.Dataset]:
    """1,797 handwritten digits of 8 x 8 pixels, of which every fifth is held out."""
    from sklearn.datasets import load_digits

    pixels, labels = load_digits(return_X_y=True)
    pixels, labels = (pixels / 16).astype(np.float32), labels.astype(np.int32)
    held_out = np.arange(len(labels)) % 5 == 0
    train = ds.NumpySlicesDataset({"image": pixels[~held_out], "label": labels[~held_out]}, shuffle=True)
    test = ds.NumpySlicesDataset({"image": pixels[held_out], "label": labels[held_out]}, shuffle=False)
    return train.batch(32), test.batch(120)


def mnist(folder: str, usage: str, batch_size: int) -> ds.Dataset:
    data = ds.MnistDataset(folder, usage, shuffle=usage == "train")
    data = data.map([vision.Rescale(1 / 255, 0), vision.HWC2CHW()], "image")
    return data.map(transforms.TypeCast(ms.int32), "label").batch(batch_size)


def perceptron() -> nn.Cell:
    return nn.SequentialCell(nn.Dense(64, 128), nn.ReLU(), nn.Dense(128, 10))


def convolutional_network() -> nn.Cell:
    return nn.SequentialCell(
        nn.Conv2d(1, 16, 5, stride=2),
        nn.BatchNorm2d(16),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3, stride=2),
        nn.BatchNorm2d(32),
        nn.ReLU(),
        nn.Flatten(),
        nn.Dense(32 * 7 * 7, 10),
    )


class EpochReport(Callback):
    """Prints each epoch's mean loss and duration."""

    def on_train_epoch_begin(self, run_context: RunContext) -> None:
        self.losses: list[float] = []
        self.start = time.perf_counter()

    def on_train_step_end(self, run_context: RunContext) -> None:
        self.losses.append(float(run_context.original_args().net_outputs))

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        state, seconds = run_context.original_args(), time.perf_counter() - self.start
        print(f"epoch {state.cur_epoch_num}/{state.epoch_num}: loss {np.mean(self.losses):.4f} ({seconds:.3f} s)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", help="a folder with train-images-idx3-ubyte and the other three files")
    parser.add_argument("--epochs", type=int, help="default: 15 for the digits, and 2 for a folder")
    parser.add_argument("--checkpoint", default="classifier.ckpt", help="where to save (default: %(default)s)")
    options = parser.parse_args()
    if options.epochs is not None and options.epochs < 1:
        parser.error("--epochs must be at least 1")

    ms.set_seed(0)
    if options.folder is None:
        (train, test), make_network, epochs = digits(), perceptron, options.epochs or 15
    else:
        train, test = mnist(options.folder, "train", 64), mnist(options.folder, "test", 250)
        make_network, epochs = convolutional_network, options.epochs or 2

    network = make_network()
    steps = epochs * train.get_dataset_size()
    falling_rate = [0.01 * (1 - step / steps) for step in range(steps)]
    optimizer = nn.Adam(network.trainable_params(), learning_rate=falling_rate)
    model = Model(network, nn.CrossEntropyLoss(), optimizer, metrics={"accuracy"})
    model.train(epochs, train, callbacks=EpochReport())
    print(f"test accuracy: {model.eval(test)['accuracy']:.2%}")

    checkpoint = options.checkpoint.removesuffix(".ckpt") + ".ckpt"
    ms.save_checkpoint(network, checkpoint)
    restored = make_network()
    ms.load_checkpoint(checkpoint, restored)
    images, labels = next(test.create_tuple_iterator(num_epochs=1))
    print(f"saved and reloaded {checkpoint}")
    print("predicted:", Model(restored).predict(images[:12]).argmax(1).asnumpy())
    print("labels:   ", labels[:12].asnumpy())


if __name__ == "__main__":
    main()
