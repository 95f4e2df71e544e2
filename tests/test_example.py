"""The example program, run as a user would."""

import gzip
import re
import runpy
import sys
from pathlib import Path

import pytest

import mindspore as ms

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "train_classifier.py"
FASHION = Path("/usr/share/datasets/fashion-mnist")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the example. Gives its test accuracy, and how many of the reloaded network's 12 predictions are right."""

    def run(*arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [str(EXAMPLE), *arguments])
        runpy.run_path(str(EXAMPLE), run_name="__main__")
        output = capsys.readouterr().out
        predicted, labels = (row.split() for row in re.findall(r"\[(.*)\]", output))
        return float(re.search(r"test accuracy: (.*)%", output)[1]), sum(map(str.__eq__, predicted, labels))

    return run


def test_digits(run):
    accuracy, right = run()
    assert accuracy > 95 and right >= 10
    assert list(ms.load_checkpoint("classifier.ckpt")) == ["0.weight", "0.bias", "2.weight", "2.bias"]


@pytest.mark.skipif(not FASHION.is_dir(), reason="needs Debian's dataset-fashion-mnist")
def test_a_folder_of_mnist_files(run, tmp_path):
    count = 2000
    for source in FASHION.glob("*.gz"):
        with gzip.open(source) as file:
            head = file.read(16 + 784 * count if "images" in source.name else 8 + count)
        (tmp_path / source.stem).write_bytes(head[:4] + count.to_bytes(4, "big") + head[8:])
    accuracy, right = run(str(tmp_path), "--checkpoint", "fashion")
    assert accuracy > 72 and right >= 8
    assert ms.load_checkpoint("fashion.ckpt")["0.weight"].shape == (16, 1, 5, 5)
