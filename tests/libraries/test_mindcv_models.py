"""One model from each family of mindcv, which is installed with `pip install --no-deps mindcv==0.3.0`.

Run as a script on MindSpore 2.10, this file records the logits that it compares with.
"""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest

import mindspore as ms

mindcv = pytest.importorskip("mindcv")

RECORD = Path(__file__).with_name("mindcv_logits.json")
MODELS = """BiT_resnet50 cait_xxs24_224 cmt_tiny coat_lite_tiny convit_tiny convnext_tiny crossvit_9 densenet121 dpn92
edgenext_xx_small efficientnet_b0 ghostnet_050 googlenet halonet_50t hrnet_w32 inception_v3 inception_v4
mae_b_16_224_finetune mixnet_s mlp_mixer_s_p32 mnasnet_050 mobilenet_v1_025 mobilenet_v2_035_128 mobilenet_v3_small_075
mobilevit_xx_small nasnet_a_4x1056 pit_ti pnasnet poolformer_s12 pvt_tiny pvt_v2_b0 regnet_x_200mf repmlp_t224 repvgg_a0
res2net50 resnest14 resnet18 resnetv2_50 rexnet_09 seresnet18 shufflenet_v1_g3_05 shufflenet_v2_x0_5 skresnet18
squeezenet1_0 swin_tiny swinv2_tiny_window16 vgg11 visformer_tiny vit_b_32_224 volo_d1 xception
xcit_tiny_12_p16_224""".split()  # noqa: SIM905
COMPARED = """convit_tiny convnext_tiny efficientnet_b0 ghostnet_050 mlp_mixer_s_p32 mobilenet_v3_small_075
mobilevit_xx_small pit_ti poolformer_s12 regnet_x_200mf resnest14 resnet18 shufflenet_v2_x0_5 swin_tiny""".split()  # noqa: SIM905
SIDES = {"cmt": 160, "crossvit": 240, "edgenext": 256, "halonet": 256, "inception": 299, "mobilevit": 256}
SIDES |= {"swinv2": 256, "xception": 299}


def images(name, count):
    side = SIDES.get(name.split("_")[0], 224)
    return ms.Tensor(np.random.default_rng(0).standard_normal((count, 3, side, side), np.float32))


def with_seeded_weights(name):
    """Every weight depends only on its name and shape, and keeps the activations of a moderate size."""
    net = mindcv.create_model(name, num_classes=10)
    for key, parameter in net.parameters_and_names():
        if parameter.requires_grad or "moving" in key:
            noise = np.random.default_rng(zlib.crc32(key.encode())).standard_normal(parameter.shape, np.float32)
            is_scale = key.endswith(("gamma", "moving_variance"))
            value = noise * noise[0].size ** -0.5 if noise.ndim > 1 else is_scale + 0.1 * noise
            parameter.set_data(ms.Tensor(value, parameter.dtype))
    return net.set_train(False)


def test_every_family_is_covered():
    families = mindcv.models.registry._model_to_module
    assert sorted(families[name] for name in MODELS) == sorted(set(families.values()))


@pytest.mark.parametrize("name", MODELS)
def test_a_forward_pass_and_a_training_step(name):
    net, x = mindcv.create_model(name, num_classes=10), images(name, 2)
    logits = net(x[:1]).asnumpy()
    assert logits.shape == (1, 10) and np.isfinite(logits).all()

    weights = net.set_train().trainable_params()
    before = [weight.asnumpy().copy() for weight in weights[-4:]]
    step = ms.nn.TrainOneStepCell(ms.nn.WithLossCell(net, mindcv.create_loss("CE")), ms.nn.SGD(weights, 0.01))
    assert np.isfinite(step(x, ms.Tensor([1, 2], ms.int32)).item())
    assert all(np.isfinite(weight.asnumpy()).all() for weight in weights)
    assert any((weight.asnumpy() != old).any() for weight, old in zip(weights[-4:], before, strict=True))


@pytest.mark.parametrize("name", COMPARED)
def test_logits_are_mindspores(name):
    expected = np.array(json.loads(RECORD.read_text())[name])
    logits = with_seeded_weights(name)(images(name, 1)).asnumpy()
    np.testing.assert_allclose(logits[0], expected, atol=3e-4 * np.abs(expected).max())


if __name__ == "__main__":
    rows = {name: with_seeded_weights(name)(images(name, 1)).asnumpy()[0] for name in COMPARED}
    lines = (f'"{name}": [{", ".join(f"{x:.6g}" for x in row)}]' for name, row in rows.items())
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
