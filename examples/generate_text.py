"""Continues a text with distilgpt2 from Hugging Face, one token at a time, with a key-value cache.

It needs the packages huggingface_hub and tokenizers 1, and downloads 350 MB. This is an ordinary MindSpore program.
"""

import argparse
import json
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from huggingface_hub import hf_hub_download

import mindspore as ms
from mindspore import Tensor, nn, ops

REPOSITORY = "distilbert/distilgpt2"
Cache = tuple[Tensor, Tensor] | None
"""The keys and values of the earlier tokens, each (batch, heads, tokens, width / heads)."""


class Block(nn.Cell):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.ln_1, self.ln_2 = nn.LayerNorm((width,), epsilon=1e-5), nn.LayerNorm((width,), epsilon=1e-5)
        self.attn = nn.CellDict({"c_attn": dense(width, 3 * width), "c_proj": dense(width, width)})
        self.mlp = nn.CellDict({"c_fc": dense(width, 4 * width), "c_proj": dense(4 * width, width)})
        self.heads = heads

    def construct(self, x: Tensor, hidden: Tensor | None, cache: Cache) -> tuple[Tensor, Cache]:
        batch, length, width = x.shape
        parts = self.attn["c_attn"](self.ln_1(x)).split(width, 2)
        q, k, v = (part.reshape(batch, length, self.heads, -1).swapaxes(1, 2) for part in parts)
        if cache is not None:
            k, v = ops.cat((cache[0], k), 2), ops.cat((cache[1], v), 2)
        scores = q @ k.swapaxes(2, 3) * (width // self.heads) ** -0.5
        if hidden is not None:
            scores = scores.masked_fill(hidden, -float("inf"))
        x = x + self.attn["c_proj"]((ops.softmax(scores, -1) @ v).swapaxes(1, 2).reshape(x.shape))
        return x + self.mlp["c_proj"](ops.gelu(self.mlp["c_fc"](self.ln_2(x)), approximate="tanh")), (k, v)


def dense(inputs: int, outputs: int) -> nn.Dense:
    return nn.Dense(inputs, outputs, weight_init="zeros", bias_init="zeros")


class GPT2(nn.Cell):
    def __init__(self, config: dict[str, int]) -> None:
        super().__init__()
        width = config["n_embd"]
        self.wte = nn.Embedding(config["vocab_size"], width, embedding_table="zeros")
        self.wpe = nn.Embedding(config["n_positions"], width, embedding_table="zeros")
        self.h = nn.CellList([Block(width, config["n_head"]) for _ in range(config["n_layer"])])
        self.ln_f = nn.LayerNorm((width,), epsilon=1e-5)

    def construct(self, tokens: Tensor, caches: Sequence[Cache]) -> tuple[Tensor, list[Cache]]:
        """The logits of the token that comes next, and the longer caches."""
        start, length = 0 if caches[0] is None else caches[0][0].shape[2], tokens.shape[1]
        positions = ops.arange(start, start + length)
        hidden = ops.arange(start + length) > positions[:, None] if length > 1 else None
        x, longer = self.wte(tokens) + self.wpe(positions), []
        for block, cache in zip(self.h, caches, strict=True):
            x, cache = block(x, hidden, cache)
            longer.append(cache)
        return ops.dense(self.ln_f(x[:, -1]), self.wte.embedding_table), longer


def pretrained() -> GPT2:
    net = GPT2(json.loads(Path(hf_hub_download(REPOSITORY, "config.json")).read_text()))
    stored = ms.load_checkpoint(hf_hub_download(REPOSITORY, "model.safetensors"), format="safetensors")
    renamed = {"gamma": "weight", "beta": "bias", "embedding_table": "weight"}
    for name, parameter in net.parameters_and_names():
        layer, kind = name.rsplit(".", 1)
        value = stored[f"transformer.{layer}.{renamed.get(kind, kind)}"]
        # GPT-2's files hold a layer's weight as (inputs, outputs).
        parameter.set_data(value.T if kind == "weight" else value)
    return net


def generate(net: GPT2, prompt: Sequence[int], count: int, temperature: float = 0) -> Iterator[int]:
    tokens, caches = Tensor([prompt]), [None] * len(net.h)
    for _ in range(count):
        logits, caches = net(tokens, caches)
        if temperature == 0:
            tokens = logits.argmax(-1)[:, None]
        else:
            tokens = ops.multinomial(ops.softmax(logits / temperature, -1), 1)
        yield int(tokens)


def main() -> None:
    from tokenizers import Tokenizer

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The best way to learn a language is")
    parser.add_argument("--tokens", type=int, default=60, help="how many to add (default: %(default)s)")
    parser.add_argument("--temperature", type=float, default=0, help="zero, the default, takes the likeliest token")
    options = parser.parse_args()
    tokenizer, net = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json")).compile(), pretrained()
    prompt = tokenizer.encode(options.prompt).ids
    if not prompt or len(prompt) + options.tokens > net.wpe.vocab_size:
        parser.error(f"the prompt must not be empty, and the whole text at most {net.wpe.vocab_size} tokens")

    start = time.perf_counter()
    added = list(generate(net, prompt, options.tokens, options.temperature))
    print(tokenizer.decode(prompt + added))
    print(f"\n{len(added) / (time.perf_counter() - start):.0f} tokens a second")


if __name__ == "__main__":
    main()
