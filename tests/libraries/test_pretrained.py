"""The examples that use weights from Hugging Face. The figures are those of timm and transformers on PyTorch."""

import importlib
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import LocalEntryNotFoundError
from PIL import Image
from sklearn.datasets import load_digits

from mindspore import Tensor


@pytest.fixture
def example(monkeypatch):
    def load(name):
        monkeypatch.syspath_prepend(Path(__file__).resolve().parents[2] / "examples")
        module = importlib.import_module(name)
        try:
            hf_hub_download(module.REPOSITORY, "model.safetensors")
        except LocalEntryNotFoundError:
            pytest.skip("Hugging Face cannot be reached")
        return module

    return load


def test_generated_tokens(example):
    module = example("generate_text")
    added = module.generate(module.pretrained(), [464, 1266, 835, 284, 2193, 257, 3303, 318], 10)
    assert list(added) == [284, 2193, 340, 422, 262, 3303, 2346, 13, 198, 198]


def test_imagenet_logits(example):
    images = np.random.default_rng(0).standard_normal((1, 3, 96, 96), np.float32)
    logits = example("finetune_resnet").pretrained()(Tensor(images)).asnumpy()
    np.testing.assert_allclose(logits[0, :6], [-4.7323, -5.9685, -3.8198, -4.8923, -4.3619, -3.7978], atol=3e-4)


def test_fine_tuning_on_a_folder(example, tmp_path, monkeypatch, capsys):
    digits = load_digits(n_class=3)
    for index, (pixels, label) in enumerate(zip(digits.images[:250], digits.target, strict=False)):
        (folder := tmp_path / "digits" / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray((pixels * 15).astype(np.uint8)).resize((48, 48)).save(folder / f"{index}.png")
    monkeypatch.chdir(tmp_path)
    # After only three epochs of so few images, a change of rounding can move the accuracy by ten points.
    monkeypatch.setattr(sys, "argv", ["finetune_resnet.py", "digits", "--size", "48", "--epochs", "6"])
    example("finetune_resnet").main()
    assert float(re.search(r"accuracy: (.*)%", capsys.readouterr().out)[1]) >= 90
