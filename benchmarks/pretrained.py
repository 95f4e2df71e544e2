"""Checks the two examples that use pretrained weights against timm and transformers, and times text generation."""

import sys
from pathlib import Path

import numpy as np
from harness import Contestant, assert_agree, figure, print_header, print_row, race

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "examples"))
PROMPT, TOKENS = [464, 1266, 835, 284, 2193, 257, 3303, 318], 64
IMAGES, LABELS = np.random.default_rng(0).standard_normal((4, 3, 96, 96), np.float32), np.array([1, 20, 300, 999])


def generation_in_mindspore():
    from generate_text import generate, pretrained

    net = pretrained()
    return lambda _: list(generate(net, PROMPT, TOKENS))


def generation_in_torch():
    import torch
    from transformers import AutoModelForCausalLM

    net = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").eval()

    @torch.inference_mode()
    def step(_):
        tokens, cache, added = torch.tensor([PROMPT]), None, []
        for _ in range(TOKENS):
            output = net(tokens, cache=cache, use_cache=True, logits_to_keep=1)
            tokens, cache = output.logits.argmax(-1), output.past_key_values
            added.append(int(tokens))
        return added

    return step


def tuning_in_mindspore():
    from finetune_resnet import pretrained

    import mindspore as ms

    net, batch = pretrained(), (ms.Tensor(IMAGES), ms.Tensor(LABELS))
    optimizer = ms.nn.SGD(net.trainable_params(), 0.01)
    train = ms.nn.TrainOneStepCell(ms.nn.WithLossCell(net, ms.nn.CrossEntropyLoss()), optimizer)

    def step(_):
        logits = net.set_train(False)(batch[0]).asnumpy()
        train.set_train()(*batch)
        return logits

    return step


def tuning_in_torch():
    import timm
    import torch

    net, images = timm.create_model("resnet18.a1_in1k", pretrained=True), torch.tensor(IMAGES)
    optimizer = torch.optim.SGD(net.parameters(), 0.01)

    def step(_):
        logits = net.eval()(images).detach()
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(net.train()(images), torch.tensor(LABELS)).backward()
        optimizer.step()
        return logits

    return step


def prepare(job, framework):
    return globals()[f"{job}_in_{framework}"]()


def main():
    with Contestant() as ours, Contestant() as theirs:
        contestants = {"mindspore": ours, "torch": theirs}
        for job, tolerance in ("tuning", 1e-3), ("generation", 0):
            results = [seat.ask("load", "pretrained", job, framework)[0] for framework, seat in contestants.items()]
            assert_agree(job, *results, tolerance)
        print("ResNet-18's logits agree before and after two training steps, and distilgpt2's tokens are the same.")
        rates = [TOKENS / seconds for seconds in race(contestants, rounds=5, seconds=0).values()]
    print_header("Tokens a second", "rustspore", "PyTorch", "Speed-up")
    print_row("distilgpt2", *map(figure, rates), f"{rates[0] / rates[1]:.2f}")


if __name__ == "__main__":
    main()
