"""Bounding boxes and regions of interest."""

import numpy as np
from op_cases import FLOATS, Call, OpCase, Raises, randn, uniform
from scipy import ndimage, optimize, spatial

import mindspore as ms
from mindspore import ops

MEANS, STDS = (0.1, -0.2, 0.0, 0.3), (0.5, 1.0, 2.0, 0.25)
FINITE = {"special": "only finite boxes have a meaning"}


def boxes(count, seed=0):
    first = uniform(0, 12, count, 2, seed=seed)
    return np.hstack([first, first + uniform(2, 14, count, 2, seed=seed + 1)])


def centres_and_sizes(rows):
    return (rows[:, :2] + rows[:, 2:]) / 2, rows[:, 2:] - rows[:, :2] + 1


def encode(anchors, truth, means, stds):
    (start, size), (end, grown) = centres_and_sizes(anchors), centres_and_sizes(truth)
    return (np.hstack([(end - start) / size, np.log(grown / size)]) - means) / stds


def decode(anchors, deltas, image, means, stds, ratio):
    (start, size), changes = centres_and_sizes(anchors), deltas * stds + means
    centre, grown = start + changes[:, :2] * size, size * np.clip(np.exp(changes[:, 2:]), ratio, 1 / ratio)
    return np.clip(np.hstack([centre - (grown - 1) / 2, centre + (grown - 1) / 2]), 0, image[::-1] * 2)


def overlap(a, b, pixel):
    """What two boxes share, and the area of each."""
    shared = np.maximum(np.minimum(a[2:4], b[2:4]) - np.maximum(a[:2], b[:2]) + pixel, 0).prod()
    return shared, (a[2:4] - a[:2] + pixel).prod(), (b[2:4] - b[:2] + pixel).prod()


def iou(anchors, truth, mode):
    out = np.zeros((len(truth), len(anchors)))
    for i, j in np.ndindex(out.shape):
        shared, own, other = overlap(truth[i], anchors[j], 1)
        out[i, j] = shared / (own if mode == "iof" else own + other - shared)
    return out


def suppress(scored, threshold):
    ranked, kept = scored[np.argsort(-scored[:, 4], kind="stable")], np.zeros(len(scored), bool)
    for i, box in enumerate(ranked):
        overlaps = [overlap(box, other, 0) for other in ranked[kept]]
        kept[i] = all(shared / (a + b - shared) <= threshold for shared, a, b in overlaps)
    return ranked, np.arange(len(ranked)), kept


def shared_area(*pair):
    """Of two rotated boxes, as the intersection of their eight half-planes."""
    planes = []
    for x, y, width, height, degrees in pair:
        for turn, reach in enumerate([width, height] * 2):
            angle = np.radians(degrees + 90 * turn)
            planes.append([np.cos(angle), np.sin(angle), -x * np.cos(angle) - y * np.sin(angle) - reach / 2])
    planes = np.array(planes)
    deepest = optimize.linprog([0, 0, -1], np.c_[planes[:, :2], np.ones(8)], -planes[:, 2], bounds=(None, None)).x
    if deepest[2] <= 1e-9:
        return 0.0
    return spatial.ConvexHull(spatial.HalfspaceIntersection(planes, deepest[:2]).intersections).volume


def rotated_iou(first, second, trans=False, mode=0, is_cross=True):
    if trans:
        first, second = (
            np.dstack([(x[..., :2] + x[..., 2:4]) / 2, x[..., 2:4] - x[..., :2], x[..., 4]]) for x in (first, second)
        )
    out = np.zeros((*first.shape[:2], second.shape[1]))
    for n, i, j in np.ndindex(out.shape):
        a, b = first[n, i], second[n, j]
        shared = shared_area(a, b)
        out[n, i, j] = shared / (a[2] * a[3] if mode else a[2] * a[3] + b[2] * b[3] - shared)
    return out if is_cross else out.diagonal(0, 1, 2)


def turned(count, seed):
    return np.dstack([boxes(2 * count, seed).reshape(2, count, 4), uniform(-180, 180, 2, count, seed=seed)])


def roi_align(features, regions, rows, columns, scale, samples, end):
    out = np.zeros((len(regions), features.shape[1], rows, columns))
    for index, (image, left, top, right, bottom) in enumerate(regions.astype(float)):
        lines = []
        for first, last, bins, size in zip(
            (top, left), (bottom, right), out.shape[2:], features.shape[2:], strict=True
        ):
            span = (last + 1 - first) * scale if end else max((last - first) * scale, 1)
            count = bins * (samples or max(int(span / bins), 1))
            at = first * scale + (np.arange(count) + 0.5) * span / count
            lines.append((np.clip(at, 0, size - 1), (at >= -1) & (at <= size)))
        at, inside = np.meshgrid(lines[0][0], lines[1][0], indexing="ij"), np.outer(lines[0][1], lines[1][1])
        for channel, plane in enumerate(features[int(image)]):
            read = ndimage.map_coordinates(plane, at, order=1, mode="nearest") * inside
            out[index, channel] = read.reshape(rows, -1, columns, len(at[0][0]) // columns).mean((1, 3))
    return out


FEATURES = randn(2, 3, 7, 8)
REGIONS = np.array([[1, 0.25, 1.5, 12.75, 11], [0, -6, 3, 5, 22], [1, 4, 4, 4.25, 4.5]], np.float32)

CASES = [
    OpCase(
        "bounding_box_encode",
        [ops.bounding_box_encode, lambda a, b, *settings: ops.BoundingBoxEncode(*settings)(a, b)],
        encode,
        [Call(boxes(3), boxes(3, 2), MEANS, STDS)],
        errors=[Raises(ValueError, "'anchor_box' must have shape (n, 4), got (3, 5)", Call(randn(3, 5), randn(3, 5)))],
    ),
    OpCase(
        "bounding_box_decode",
        [ops.bounding_box_decode, lambda a, b, *settings: ops.BoundingBoxDecode(*settings)(a, b)],
        decode,
        [Call(boxes(6), randn(6, 4), (20, 30), MEANS, STDS, 0.5)],
        errors=[Raises(ValueError, "'deltas' must have shape (3, 4)", Call(boxes(3), randn(2, 4), (9, 9)))],
        skip=FINITE,
    ),
    OpCase(
        "check_valid",
        [ops.check_valid, ops.CheckValid()],
        lambda rows, image: ((rows[:, :2] >= 0) & (rows[:, 2:] <= image[1::-1] * image[2] - 1)).all(1),
        [Call(boxes(12) - 1, np.array([9.0, 11.0, 2.0]))],
        result=ms.bool_,
    ),
    OpCase(
        "iou",
        [ops.iou, lambda a, b, mode: ops.IOU(mode)(a, b)],
        iou,
        [Call(boxes(5), boxes(3, 2), mode) for mode in ("iou", "iof")],
        errors=[Raises(KeyError, "'mode' must be 'iou' or 'iof'", Call(boxes(1), boxes(1), "giou"))],
        skip=FINITE,
    ),
    OpCase(
        "rotated_iou",
        [ops.rotated_iou],
        rotated_iou,
        [
            Call(turned(3, 0), turned(2, 2)),
            Call(turned(2, 0), turned(2, 2), True, 1, False),
            Call(turned(1, 0), turned(1, 0)),
        ],
        FLOATS[:2],
        skip={**FINITE, "gradient": "it has none"},
    ),
    OpCase(
        "NMSWithMask",
        [lambda x, threshold: ops.NMSWithMask(threshold)(x)],
        suppress,
        [Call(np.c_[boxes(20), uniform(0, 1, 20)], threshold) for threshold in (0.3, 0.0)],
        result=(None, ms.int32, ms.bool_),
        errors=[Raises(ValueError, "'bboxes' must have shape (n, 5)", Call(boxes(3), 0.5))],
        skip=FINITE,
    ),
    OpCase(
        "ROIAlign",
        [lambda x, regions, *settings: ops.ROIAlign(*settings)(x, regions)],
        roi_align,
        [Call(FEATURES, REGIONS, 2, 3, 0.5, samples, end) for samples in (2, 0) for end in (0, 1)],
        errors=[Raises(IndexError, "must be in [0, 1), got 1", Call(FEATURES[:1], REGIONS, 2, 2, 1.0))],
        skip={"special": "a weight of zero may or may not spread a NaN", "empty": "the regions name images"},
    ),
]
