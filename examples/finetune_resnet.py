"""Fine-tunes timm's ImageNet ResNet-18 from Hugging Face on a folder that has a subfolder of images for each class.

It needs the package huggingface_hub, and downloads 47 MB. This is an ordinary MindSpore program.
"""

import argparse

from huggingface_hub import hf_hub_download

import mindspore as ms
import mindspore.dataset as ds
from mindspore import Tensor, nn, ops
from mindspore.dataset import vision
from mindspore.train import Model

REPOSITORY = "timm/resnet18.a1_in1k"
MEAN, STD = [255 * x for x in (0.485, 0.456, 0.406)], [255 * x for x in (0.229, 0.224, 0.225)]


def convolution(inputs: int, outputs: int, size: int, stride: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, pad_mode="pad", padding=size // 2)


class Block(nn.Cell):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = convolution(inputs, outputs, 3, stride), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = convolution(outputs, outputs, 3, 1), nn.BatchNorm2d(outputs)
        shortcut = [convolution(inputs, outputs, 1, stride), nn.BatchNorm2d(outputs)] if stride > 1 else []
        self.downsample = nn.SequentialCell(shortcut)

    def construct(self, x: Tensor) -> Tensor:
        return ops.relu(self.bn2(self.conv2(ops.relu(self.bn1(self.conv1(x))))) + self.downsample(x))


def stage(inputs: int, outputs: int) -> nn.Cell:
    return nn.SequentialCell(Block(inputs, outputs, outputs // inputs), Block(outputs, outputs, 1))


class ResNet18(nn.Cell):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = convolution(3, 64, 7, 2), nn.BatchNorm2d(64)
        self.pool = nn.MaxPool2d(3, 2, pad_mode="pad", padding=1)
        self.layer1, self.layer2 = stage(64, 64), stage(64, 128)
        self.layer3, self.layer4 = stage(128, 256), stage(256, 512)
        self.fc = nn.Dense(512, classes)

    def construct(self, x: Tensor) -> Tensor:
        x = self.pool(ops.relu(self.bn1(self.conv1(x))))
        return self.fc(self.layer4(self.layer3(self.layer2(self.layer1(x)))).mean((2, 3)))


def pretrained(classes: int | None = None) -> ResNet18:
    """With ImageNet's classifier, or with a new one for so many classes."""
    net = ResNet18(classes or 1000)
    stored = ms.load_checkpoint(hf_hub_download(REPOSITORY, "model.safetensors"), format="safetensors")
    renamed = {"gamma": "weight", "beta": "bias", "moving_mean": "running_mean", "moving_variance": "running_var"}
    for name, parameter in net.parameters_and_names():
        layer, kind = name.rsplit(".", 1)
        if layer != "fc" or classes is None:
            parameter.set_data(stored[f"{layer}.{renamed.get(kind, kind)}"])
    return net


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--size", type=int, default=224, help="the side that images are given (default: %(default)s)")
    parser.add_argument("--checkpoint", default="resnet18.ckpt", help="where to save (default: %(default)s)")
    options = parser.parse_args()

    ms.set_seed(0)
    images = ds.ImageFolderDataset(options.folder, shuffle=False)
    train, test = images.split([0.8, 0.2])
    crop, finish = (
        vision.RandomCropDecodeResize(options.size, (0.7, 1)),
        [vision.Normalize(MEAN, STD), vision.HWC2CHW()],
    )
    train = train.shuffle(1000).map([crop, *finish], "image").batch(16, drop_remainder=True)
    test = test.map([vision.Decode(), vision.Resize((options.size, options.size)), *finish], "image").batch(16)

    net, steps = pretrained(images.num_classes()), options.epochs * train.get_dataset_size()
    optimizer = nn.Adam(net.trainable_params(), [1e-3 * (1 - step / steps) for step in range(steps)])
    model = Model(net, nn.CrossEntropyLoss(), optimizer, metrics={"accuracy"})
    model.train(options.epochs, train, callbacks=ms.train.LossMonitor(train.get_dataset_size()))
    print(f"held-out accuracy: {model.eval(test)['accuracy']:.2%}")
    ms.save_checkpoint(net, options.checkpoint)


if __name__ == "__main__":
    main()
