"""Image data sets whose few files hold all the pixels. They are read into memory."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from mindspore._native import sources
from mindspore.dataset import arguments, vision
from mindspore.dataset.samplers import Shuffle
from mindspore.dataset.sources import listing
from mindspore.dataset.sources.base import ListedDataset, ParsedDataset, Path
from mindspore.dataset.sources.listing import fixed_records, joined

__all__ = [
    "Cifar10Dataset",
    "Cifar100Dataset",
    "EMnistDataset",
    "FashionMnistDataset",
    "KMnistDataset",
    "MnistDataset",
    "PhotoTourDataset",
    "QMnistDataset",
    "STL10Dataset",
    "SVHNDataset",
    "SemeionDataset",
    "USPSDataset",
]


class MnistDataset(ListedDataset):
    """MNIST's files, plain or .gz, as the columns `image` (uint8, 28 x 28 x 1) and `label` (uint32).

    `usage` is "train", "test" or "all". Rows are shuffled unless `shuffle` is False.
    """

    def __init__(
        self,
        dataset_dir: Path,
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: None = None,
    ) -> None:
        super().__init__(locals())
        images, labels = sources.mnist(self.dataset_dir, self._choice("usage", usage, ("train", "test", "all"), "all"))
        self._hold({"image": images, "label": labels.asnumpy()})


class FashionMnistDataset(MnistDataset):
    """Fashion-MNIST, whose files and columns are those of `MnistDataset`."""


class KMnistDataset(MnistDataset):
    """Kuzushiji-MNIST, whose files and columns are those of `MnistDataset`."""


class _IdxDataset(ListedDataset):
    def _read(self, prefixes: list[str], labels: str, rank: int) -> tuple[Any, Any]:
        """The images and labels of those of `prefixes` that have files, plain or .gz."""

        def find(name: str) -> str:
            return next(filter(os.path.isfile, [self._path(name), self._path(f"{name}.gz")]), "")

        present = [prefix for prefix in prefixes if find(f"{prefix}-images-idx3-ubyte")] or prefixes
        images, labelled = (
            joined(
                [
                    sources.idx(find(name) or self._required(name), axes).asnumpy()
                    for name in (f"{each}-{kind}" for each in present)
                ]
            )
            for kind, axes in (("images-idx3-ubyte", 3), (labels, rank))
        )
        return images[..., None], labelled.astype(np.uint32)


class EMnistDataset(_IdxDataset):
    """One of EMNIST's splits, by `name`, with the columns of `MnistDataset`."""

    def __init__(
        self,
        dataset_dir: Path,
        name: str,
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: None = None,
    ) -> None:
        super().__init__(locals())
        self._choice("name", name, ("byclass", "bymerge", "balanced", "letters", "digits", "mnist"))
        parts = sorted(self._parts(usage, ("train", "test")))
        images, labels = self._read([f"emnist-{name}-{part}" for part in parts], "labels-idx1-ubyte", 1)
        self._hold({"image": images, "label": labels})


class QMnistDataset(_IdxDataset):
    """QMNIST, with the columns of `MnistDataset`. Without `compat`, a label is all eight of its numbers."""

    def __init__(
        self,
        dataset_dir: Path,
        usage: str | None = None,
        compat: bool = True,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: None = None,
    ) -> None:
        super().__init__(locals())
        usage = self._choice("usage", usage, ("train", "test", "test10k", "test50k", "nist", "all"), "all")
        known = {"train": "qmnist-train", "test": "qmnist-test", "nist": "xnist"}
        prefixes = [prefix for part, prefix in known.items() if usage.startswith((part, "all"))]
        images, labels = self._read(prefixes, "labels-idx2-int", 2)
        rows = {"test10k": slice(10_000), "test50k": slice(10_000, None)}.get(usage, slice(None))
        self._hold(
            {
                "image": images[rows],
                "label": labels[rows, 0] if arguments.flag(self._call, "compat", compat) else labels[rows],
            }
        )


class Cifar10Dataset(ListedDataset):
    """CIFAR-10's binary files, as the columns `image` (uint8, 32 x 32 x 3) and `label` (uint32)."""

    _label_names: tuple[str, ...] = ("label",)
    _train_word = "data_batch"

    def __init__(
        self,
        dataset_dir: Path,
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: None = None,
    ) -> None:
        super().__init__(locals())
        words = tuple(self._train_word if part == "train" else part for part in self._parts(usage, ("train", "test")))
        found = listing.files_in(self.dataset_dir, [".bin"])
        paths = [path for path in found if self.usage == "all" or words[0] in os.path.basename(path).lower()]
        if not paths:
            raise RuntimeError(
                f"{self._call}: {self.dataset_dir!r} has no {words[0]}*.bin; the binary version is needed"
            )
        start = len(self._label_names)
        records = joined([fixed_records(path, start + 3 * 32 * 32) for path in paths])
        labels = {name: records[:, at].astype(np.uint32) for at, name in enumerate(self._label_names)}
        self._hold({"image": records[:, start:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1), **labels})


class Cifar100Dataset(Cifar10Dataset):
    """CIFAR-100's binary files, as the columns `image`, `coarse_label` and `fine_label`."""

    _label_names = ("coarse_label", "fine_label")
    _train_word = "train"


class STL10Dataset(ListedDataset):
    """STL-10's binary files, as the columns `image` (uint8, 96 x 96 x 3) and `label` (int32, or -1 for none)."""

    def __init__(
        self,
        dataset_dir: Path,
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: None = None,
    ) -> None:
        super().__init__(locals())
        usage = self._choice("usage", usage, ("train", "test", "unlabeled", "train+unlabeled", "all"), "all")
        images, labels = [], []
        for part in ("test", "train", "unlabeled") if usage == "all" else usage.split("+"):
            images.append(fixed_records(self._required(f"{part}_X.bin"), 3 * 96 * 96))
            ranks = (
                np.zeros(len(images[-1]))
                if part == "unlabeled"
                else fixed_records(self._required(f"{part}_y.bin"), 1)[:, 0]
            )
            labels.append(ranks.astype(np.int32) - 1)
        self._hold({"image": joined(images).reshape(-1, 3, 96, 96).transpose(0, 3, 2, 1), "label": joined(labels)})


class SVHNDataset(ListedDataset):
    """SVHN's cropped digits, as the columns `image` (uint8, 32 x 32 x 3) and `label` (uint32). It needs SciPy."""

    def __init__(
        self,
        dataset_dir: Path,
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        super().__init__(locals())
        images, labels = [], []
        for part in self._parts(usage, ("train", "test", "extra")):
            with listing.matlab_in(self._required(f"{part}_32x32.mat")) as content:
                images.append(content["X"].transpose(3, 0, 1, 2))
                labels.append(content["y"].ravel().astype(np.uint32) % 10)
        self._hold({"image": joined(images), "label": joined(labels)})


class SemeionDataset(ListedDataset):
    """Semeion's digits, as the columns `image` (uint8, 16 x 16) and `label` (uint32)."""

    def __init__(
        self,
        dataset_dir: Path,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: None = None,
    ) -> None:
        super().__init__(locals())
        with listing.words_in(self._required("semeion.data")) as lines:
            table = listing.matrix(lines, np.uint8, 266)
            self._hold(
                {"image": table[:, :256].reshape(-1, 16, 16), "label": table[:, 256:].argmax(1).astype(np.uint32)}
            )


class USPSDataset(ParsedDataset):
    """USPS's digits, as the columns `image` (uint8, 16 x 16 x 1) and `label` (uint32)."""

    def __init__(
        self,
        dataset_dir: Path,
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: None = None,
    ) -> None:
        super().__init__(locals())
        files = []
        for part in self._parts(usage, ("train", "test")):
            with listing.words_in(self._required("usps" if part == "train" else "usps.t")) as lines:
                table = listing.matrix([[word.rpartition(":")[2] for word in line] for line in lines], np.float32, 257)
                images = ((table[:, 1:].astype(np.float64) + 1) / 2 * 255).astype(np.uint8).reshape(-1, 16, 16, 1)
                files.append(list(zip(images, table[:, 0].astype(np.uint32) - np.uint32(1), strict=True)))
        self._hold(["image", "label"], files)


class PhotoTourDataset(ListedDataset):
    """PhotoTour's 64 x 64 patches: `image` to train, and `image1`, `image2` and `matches` to test."""

    def __init__(
        self,
        dataset_dir: Path,
        name: str,
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: None = None,
    ) -> None:
        super().__init__(locals())
        sites = [site + corners for corners in ("", "_harris") for site in ("notredame", "yosemite", "liberty")]
        self._choice("name", name, sites)
        usage, decode, sheets = self._choice("usage", usage, ("train", "test"), "train"), vision.Decode(), []
        for path in listing.files_in(self._required(name), [".bmp"]):
            with listing.reading(path):
                grey = np.asarray(decode(np.fromfile(path, np.uint8)))[..., 0]
                sheets.append(grey.reshape(16, 64, 16, 64).swapaxes(1, 2).reshape(-1, 64, 64, 1))
        if not sheets:
            raise RuntimeError(f"{self._call}: {self._path(name)!r} has no .bmp files")
        patches = joined(sheets)[: len(listing.read_lines(self._required(name, "info.txt")))]
        if usage == "train":
            self._hold({"image": patches})
            return
        with listing.words_in(self._required(name, "m50_100000_100000_0.txt")) as lines:
            pairs = listing.matrix(lines, np.int64, 7)
            matches = (pairs[:, 1] == pairs[:, 4]).astype(np.uint32)
            self._hold({"image1": patches[pairs[:, 0]], "image2": patches[pairs[:, 3]], "matches": matches})
