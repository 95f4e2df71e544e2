"""Calls whose results under MindSpore 2.10 are kept in `recorded/`.

To record them again, run this file where the real MindSpore is installed: `python recording.py vision_calls`.
"""

import functools
import importlib
import sys
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent / "recorded"


class Calls:
    """A table of calls, each with the distance that its results may have from MindSpore's."""

    def __init__(self, name):
        self.path, self.calls = FOLDER / f"{name}.npz", {}

    def add(self, name, call, distance=0.0, share=0.0):
        """All but a `share` of the elements must be within `distance`."""
        assert name not in self.calls, name
        self.calls[name] = (call, distance, share)

    def results(self, name):
        result = self.calls[name][0]()
        return [np.asarray(each) for each in (result if isinstance(result, tuple) else [result])]

    def record(self):
        arrays = {}
        for name in self.calls:
            try:
                arrays.update({f"{name}/{index}": each for index, each in enumerate(self.results(name))})
            except (RuntimeError, TypeError, ValueError) as error:
                print(name, "failed:", " ".join(str(error).split())[:400])
        np.savez_compressed(self.path, **arrays)

    @functools.cached_property
    def recorded(self):
        return dict(np.load(self.path))

    def check(self, name):
        _, distance, share = self.calls[name]
        results = self.results(name)
        assert f"{name}/{len(results)}" not in self.recorded
        for index, actual in enumerate(results):
            expected = self.recorded[f"{name}/{index}"]
            if expected.dtype.kind in "US":
                assert actual.tolist() == expected.tolist()
                continue
            assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
            errors = np.abs(actual.astype(float) - expected)
            beyond = np.count_nonzero(~(errors <= distance))
            assert beyond <= share * errors.size, f"{name}: {beyond} of {errors.size} differ, up to {errors.max()}"


if __name__ == "__main__":
    importlib.import_module(sys.argv[1]).CALLS.record()
