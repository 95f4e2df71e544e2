"""Fused attention, and routing to experts."""

import numpy as np
from op_cases import FLOATS, Call, OpCase, Raises, randn, uniform
from scipy import special

import mindspore as ms
from mindspore import ops

# Batch, heads, length and width.
Q, K, V = randn(2, 4, 3, 5), randn(2, 2, 6, 5), randn(2, 2, 6, 5, seed=1)
SHIFT, MASK = randn(1, 4, 3, 6), uniform(0, 1, 2, 1, 3, 6) > 0.6
SKIP = {"special": "hidden scores are dropped, whatever they hold", "empty": "the lengths name the batch"}
ALL = 2**31 - 1
EXPERTS = np.array([[2, 0], [1, 2], [0, 3]])
PLACES = np.array([3, 0, 2, 4, 1, 5], np.int32)


def is_seen(mode, mask, i, j, slack, before, after, prefix):
    """Whether query `i` sees key `j`, where there are `slack` more keys than queries."""
    ahead = j - i - (slack if mode > 2 else 0)
    return [
        mask is None or (not mask and -before <= ahead <= after),
        not mask,
        ahead <= 0,
        ahead <= 0,
        -before <= ahead <= after,
        not mask and (ahead <= 0 or j < prefix),
    ][mode]


def attend(q, k, v, scale, shift=0.0, mask=None, mode=0, before=ALL, after=ALL, prefix=(0, 0), lengths=None):
    """Query by query. Gives the result, the greatest score and the log-sum-exp."""
    shape = *q.shape[:3], k.shape[2]
    out, greatest, lse = np.zeros(q.shape), *np.full((2, *shape[:3], 1), -np.inf)
    for n, head, i in np.ndindex(shape[:3]):
        queries, keys = [each[n] for each in lengths] if lengths else shape[2:]
        row = [None] * keys if mask is None else np.broadcast_to(mask, shape)[n, head, i]
        seen = [j for j in range(keys) if is_seen(mode, row[j], i, j, keys - queries, before, after, prefix[n])]
        if seen and i < queries:
            group = head * k.shape[1] // q.shape[1]
            scores = scale * k[n, group, seen] @ q[n, head, i] + np.broadcast_to(shift, shape)[n, head, i, seen]
            out[n, head, i] = special.softmax(scores) @ v[n, group, seen]
            greatest[n, head, i], lse[n, head, i] = scores.max(), special.logsumexp(scores)
    return out, greatest, lse


def in_layout(layout, run):
    """`run` for BNSD tensors, which it gets in `layout`."""
    order = {"BNSD": (0, 1, 2, 3), "BSND": (0, 2, 1, 3), "BSH": (0, 2, 1, 3), "SBH": (2, 0, 1, 3)}[layout]

    def arranged(x):
        return x.permute(order).flatten(start_dim=2) if "H" in layout else x.permute(order)

    def call(q, k, v, *args, **kwargs):
        output = run(*map(arranged, (q, k, v)), layout, *args, **kwargs)
        return output.reshape(q.permute(order).shape).permute(np.argsort(order).tolist())

    return call


def flash(q, k, v, layout, scale, shift=None, mask=None, mode=0, before=ALL, after=ALL, prefix=None):
    return ops.flash_attention_score(
        q, k, v, 4, shift, None, None, mask, prefix, None, None, 1.0, scale, before, after, 0, layout, mode
    )


def speed(q, k, v, layout, scale, shift=None, mask=None, mode=0, before=ALL, after=ALL, prefix=None):
    options = {"pre_tokens": before, "next_tokens": after, "prefix": prefix, "sparse_mode": mode, "pse_type": 0}
    return ops.speed_fusion_attention(q, k, v, 4, layout, pse=shift, atten_mask=mask, scale=scale, **options)[0]


def prompt(q, k, v, layout, scale, shift, mask, mode, before, after, lengths):
    options = {"pre_tokens": before, "next_tokens": after, "input_layout": layout, "sparse_mode": mode}
    return ops.prompt_flash_attention(
        q, k, v, mask, *lengths, shift, num_heads=4, scale_value=scale, num_key_value_heads=2, **options
    )


def infer(q, k, v, layout, scale, shift, mask, mode, before, after, lengths):
    options = {"pre_tokens": before, "next_tokens": after, "input_layout": layout, "sparse_mode": mode}
    options |= {"actual_seq_lengths": lengths[0], "actual_seq_lengths_kv": lengths[1]}
    return ops.fused_infer_attention_score(
        q, k, v, pse_shift=shift, atten_mask=mask, num_heads=4, scale=scale, **options
    )[0]


def incremental(q, k, v, layout, mask, lengths):
    return ops.incre_flash_attention(q, [k], list(v.split(1)), mask, lengths, num_heads=4, input_layout=layout)


def paged(has_heads):
    """The caches lie in pages of two tokens, last page first."""

    def pages(x):
        cut = x.reshape(2, 2, 3, 2, 5).permute(0, 2, 1, 3, 4).reshape(6, 2, 2, 5).flip([0])
        return cut if has_heads else cut.permute(0, 2, 1, 3).reshape(6, 2, 10)

    def call(q, k, v, mask, lengths):
        options = {"block_table": ms.Tensor([[5, 4, 3], [2, 1, -1]]), "block_size": 2, "input_layout": "BNSD"}
        return ops.incre_flash_attention(q, [pages(k)], [pages(v)], mask, lengths, num_heads=4, **options)

    return call


def end_to_end(q, k, v, query_ends, key_ends):
    parts = zip(np.split(q, query_ends[:-1]), np.split(k, key_ends[:-1]), np.split(v, key_ends[:-1]), strict=True)
    outputs = [attend(*(x.swapaxes(0, 1)[None] for x in part), 1.0, mode=3)[0][0] for part in parts]
    return np.concatenate(outputs, 1).swapaxes(0, 1)


def flash_end_to_end(q, k, v, query_ends, key_ends):
    lengths = {"actual_seq_qlen": query_ends, "actual_seq_kvlen": key_ends}
    return ops.flash_attention_score(q, k, v, 4, input_layout="TND", sparse_mode=3, **lengths)


def statistics(q, k, v, shift):
    greatest, sums = ops.speed_fusion_attention(q, k, v, 4, "BNSD", pse=shift, scale=0.5)[1:3]
    options = {"num_heads": 4, "scale": 0.5, "input_layout": "BNSD_BSND", "softmax_lse_flag": True}
    return greatest, sums, *ops.fused_infer_attention_score(q, k, v, pse_shift=shift / 2, **options)


def expected_statistics(q, k, v, shift):
    output, greatest, lse = attend(q, k, v, 0.5, shift / 2)
    return greatest.repeat(8, -1), np.exp(lse - greatest).repeat(8, -1), output.swapaxes(1, 2), lse


def permute(tokens, experts, count=None):
    order = np.argsort(experts.ravel(), kind="stable")
    return tokens[order[:count] // (experts.shape[1] if experts.ndim == 2 else 1)], np.argsort(order)


def unpermute(rows, places, weights=None):
    restored = np.vstack([rows, np.zeros((len(places) - len(rows), rows.shape[1]))])[places]
    return restored if weights is None else np.einsum("tk,tkh->th", weights, restored.reshape(*weights.shape, -1))


TOKENS = randn(5, 4, 3), randn(7, 2, 3), randn(7, 2, 3, seed=1)

CASES = [
    OpCase(
        "flash_attention_score",
        [*(in_layout(layout, flash) for layout in ("BNSD", "BSND", "BSH", "SBH")), in_layout("BSH", speed)],
        lambda *args, **kwargs: attend(*args, **kwargs)[0],
        [
            Call(Q, K, V, 0.4, before=0, after=0),
            Call(Q, K, V, 0.4, SHIFT, MASK, 0, 1, 2),
            Call(Q, K, V, 1.0, mask=MASK[0, 0].astype(np.uint8), mode=1),
            *(Call(Q, K, V, 0.4, mask=np.triu(np.ones((8, 8), bool), 1)[:3, :6], mode=mode) for mode in (2, 3)),
            Call(Q, K[:, :, :2], V[:, :, :2], 0.4, mode=3),
            Call(Q, K, V, 0.4, mode=4, before=1, after=1),
            Call(Q, K[:, :, :1], V[:, :, :1], 0.4, mode=2),
            Call(
                randn(1, 4, 40, 16),
                randn(1, 2, 48, 16),
                randn(1, 2, 48, 16, seed=1),
                0.25,
                mode=4,
                before=30,
                after=-20,
            ),
            Call(randn(1, 4, 40, 16), randn(1, 2, 48, 16), randn(1, 2, 48, 16, seed=1), 0.25, mode=3),
            Call(Q, K, V, 0.4, mask=MASK, mode=5, prefix=(5, 3)),
        ],
        errors=[
            Raises(RuntimeError, "'attn_mask' must cover", Call(Q, K, V, 1.0, mask=MASK[..., :4])),
            Raises(RuntimeError, "a multiple of the 3", Call(Q, Q[:, :3], Q[:, :3], 1.0)),
            Raises(ValueError, "'sparse_mode' must be in [0, 5], got 6", Call(Q, K, V, 1.0, mode=6)),
        ],
        skip=SKIP,
    ),
    OpCase(
        "prompt_flash_attention",
        [in_layout("BNSD", prompt), in_layout("BSH", prompt), in_layout("BSND", infer)],
        lambda *args: attend(*args[:-1], lengths=args[-1])[0],
        [Call(Q, K, V, 0.4, SHIFT, MASK, mode, 2, 0, ((3, 2), (5, 3))) for mode in (0, 3, 4)]
        + [Call(Q, K, V, 0.4, SHIFT, MASK, 1, 0, 0, lengths) for lengths in [((2, 2), (4, 4)), ((0, 3), (6, 0))]],
        errors=[Raises(ValueError, "of at most 6", Call(Q, K, V, 1.0, None, None, 0, 0, 0, ((3, 3), (7, 1))))],
        skip=SKIP,
    ),
    OpCase(
        "incre_flash_attention",
        [paged(True), paged(False), in_layout("BNSD", incremental), in_layout("BSH", incremental)],
        lambda q, k, v, mask, lengths: attend(q, k, v, 1.0, mask=mask[:, None, None], lengths=((1, 1), lengths))[0],
        [Call(Q[:, :, :1], K, V, MASK[:, 0, 0], (6, 3))],
        skip=SKIP,
    ),
    OpCase(
        "attention_end_to_end",
        [flash_end_to_end],
        end_to_end,
        [Call(*TOKENS, (2, 2, 5), (3, 4, 7))],
        errors=[Raises(ValueError, "running totals that end at 5", Call(*TOKENS, (2, 4), (3, 7)))],
        skip=SKIP,
    ),
    OpCase(
        "attention_statistics",
        [statistics],
        expected_statistics,
        [Call(Q, K, V, SHIFT)],
        FLOATS[:2],
        skip={**SKIP, "gradient": "the statistics have none"},
    ),
    OpCase(
        "moe_token_permute",
        [ops.moe_token_permute],
        permute,
        [Call(randn(3, 4), EXPERTS), Call(randn(3, 4), EXPERTS, 4), Call(randn(3, 4), EXPERTS[:, 1])],
        result=(None, ms.int32),
        errors=[
            Raises(RuntimeError, "each of 2 tokens", Call(randn(2, 4), EXPERTS)),
            Raises(ValueError, "'padded_mode' must be False", Call(randn(3, 4), EXPERTS, None, True)),
        ],
    ),
    OpCase(
        "moe_token_unpermute",
        [ops.moe_token_unpermute],
        unpermute,
        [Call(randn(6, 4), PLACES), Call(randn(6, 4), PLACES, randn(3, 2)), Call(randn(4, 4), PLACES, randn(3, 2))],
        errors=[Raises(IndexError, "'sorted_indices' must be in [0, 6)", Call(randn(6, 4), PLACES + 1))],
    ),
]
