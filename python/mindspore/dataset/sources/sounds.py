"""Audio data sets. Each row begins with `waveform` (float32, channels x samples, in [-1, 1]) and `sample_rate`."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mindspore._native import Type, sources
from mindspore.common import dtype as mstype
from mindspore.dataset.sources import listing
from mindspore.dataset.sources.base import Files, ListedDataset, Path
from mindspore.dataset.sources.listing import files_in, stem, words_in

__all__ = [
    "CMUArcticDataset",
    "GTZANDataset",
    "LJSpeechDataset",
    "LibriTTSDataset",
    "SpeechCommandsDataset",
    "TedliumDataset",
    "YesNoDataset",
]

_SOUND = ("waveform", "sample_rate")


class _Sounds(ListedDataset):
    def _hold_sounds(self, paths: Sequence[str], rate_dtype: Type, others: Mapping[str, Any]) -> None:
        self._hold({"waveform": Files(paths, sources.read_audio(rate_dtype), _SOUND), **others})


class CMUArcticDataset(_Sounds):
    """One speaker of CMU Arctic, with `transcript` and `utterance_id`."""

    def __init__(
        self,
        dataset_dir: Path,
        name: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: None = None,
    ) -> None:
        super().__init__(locals())
        speakers = "aew ahw aup awb axb bdl clb eey fem gka jmk ksp ljm lnh rms rxr slp slt".split()  # noqa: SIM905
        folder = f"cmu_us_{self._choice('name', name, speakers, 'aew')}_arctic"
        rows = re.findall(
            r'\(\s*(\S+)\s+"(.*)"\s*\)', listing.read_text(self._required(folder, "etc", "txt.done.data"))
        )
        others = {"transcript": [text for _, text in rows], "utterance_id": [key.rpartition("_")[2] for key, _ in rows]}
        self._hold_sounds([self._path(folder, "wav", f"{key}.wav") for key, _ in rows], mstype.uint32, others)


class GTZANDataset(_Sounds):
    """All of GTZAN, with each track's genre as `label`. Its published splits are not supported."""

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
        if len(self._parts(usage, ("train", "valid", "test"))) == 1:
            raise NotImplementedError(f"{self._call}: only usage='all' is supported; divide it with 'split'")
        paths = files_in(self.dataset_dir, [".wav"])
        self._hold_sounds(paths, mstype.uint32, {"label": [os.path.basename(os.path.dirname(path)) for path in paths]})


class LibriTTSDataset(_Sounds):
    """LibriTTS, with `original_text`, `normalized_text`, `speaker_id`, `chapter_id` and `utterance_id`."""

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
        known = (
            "dev-clean",
            "dev-other",
            "test-clean",
            "test-other",
            "train-clean-100",
            "train-clean-360",
            "train-other-500",
        )
        parts, rows = self._parts(usage, known), []
        for part in (part for part in parts if len(parts) == 1 or os.path.isdir(self._path(part))):
            for path in files_in(self._required(part), [".trans.tsv"]):
                with words_in(path, "\t") as lines:
                    for key, original, normalized in lines:
                        speaker, chapter = map(np.uint32, key.split("_")[:2])
                        rows.append(
                            (
                                os.path.join(os.path.dirname(path), f"{key}.wav"),
                                original,
                                normalized,
                                speaker,
                                chapter,
                                key,
                            )
                        )
        names = ("original_text", "normalized_text", "speaker_id", "chapter_id", "utterance_id")
        self._hold_sounds(
            [row[0] for row in rows],
            mstype.uint32,
            {name: [row[at] for row in rows] for at, name in enumerate(names, 1)},
        )


class LJSpeechDataset(_Sounds):
    """LJ Speech, with `transcription` and `normalized_transcription`."""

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
        with words_in(self._required("metadata.csv"), "|") as lines:
            others = {
                "transcription": [line[1] for line in lines],
                "normalized_transcription": [line[2] for line in lines],
            }
        self._hold_sounds([self._path("wavs", f"{line[0]}.wav") for line in lines], mstype.int32, others)


class SpeechCommandsDataset(_Sounds):
    """Speech Commands, with `label`, `speaker_id` and `utterance_number` (int32)."""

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
        usage = self._choice("usage", usage, ("train", "test", "valid", "all"), "all")
        paths = [path for path in files_in(self.dataset_dir, [".wav"]) if "_nohash_" in stem(path)]
        if usage != "all":
            lists = [file for part, file in (("test", "testing"), ("valid", "validation")) if usage in (part, "train")]
            listed = {
                self._path(line.strip())
                for file in lists
                for line in listing.read_lines(self._required(f"{file}_list.txt"))
            }
            paths = [path for path in paths if (path in listed) != (usage == "train")]
        speakers = [stem(path).split("_nohash_") for path in paths]
        with listing.reading(self.dataset_dir):
            others = {
                "label": [os.path.basename(os.path.dirname(path)) for path in paths],
                "speaker_id": [speaker for speaker, _ in speakers],
                "utterance_number": np.array([int(number) for _, number in speakers], np.int32),
            }
        self._hold_sounds(paths, mstype.int32, others)


class YesNoDataset(_Sounds):
    """YesNo, with `label` (int32): a 0 or 1 for each word."""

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
        paths = files_in(self.dataset_dir, [".wav"])
        with listing.reading(self.dataset_dir):
            labels = [np.array(list(map(int, stem(path).split("_"))), np.int32) for path in paths]
        self._hold_sounds(paths, mstype.int32, {"label": labels})


def _sphere_stretch(place: str) -> tuple[Any, Any]:
    """The 16-bit samples of a NIST SPHERE file, at a place written as "path@start-end" in seconds."""
    path, _, times = place.rpartition("@")
    with listing.reading(path), open(path, "rb") as file:
        header = file.read(1024).decode("latin-1")
        fields = dict(re.findall(r"(\w+) -\w+ (\S+)", header))
        rate = int(fields["sample_rate"])
        start, end = (int(float(time) * rate) for time in times.split("-"))
        file.seek(int(header.split()[1]) + 2 * start)
        samples = np.frombuffer(
            file.read(2 * (end - start)), ">i2" if fields.get("sample_byte_format") == "10" else "<i2"
        )
    return (samples / np.float32(32767))[None], np.int32(rate)


class TedliumDataset(ListedDataset):
    """TED-LIUM's sentences, with `transcript`, `talk_id`, `speaker_id` and `identifier`."""

    def __init__(
        self,
        dataset_dir: Path,
        release: str,
        usage: str | None = None,
        extensions: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: None = None,
    ) -> None:
        super().__init__(locals())
        self._choice("extensions", extensions, [".sph"], ".sph")
        if self._choice("release", release, ("release1", "release2", "release3")) == "release3":
            parts: Sequence[str] = self._parts(usage, ["data"])
        else:
            parts = self._parts(usage, ("dev", "test", "train"))
        places, rows = [], []
        for part in parts:
            for path in files_in(self._required(part, "stm"), [".stm"]):
                with words_in(path, None, 6) as lines:
                    for talk, _, speaker, start, end, identifier, *text in lines:
                        places.append(f"{self._path(part, 'sph', talk)}.sph@{float(start):f}-{float(end):f}")
                        rows.append(("".join(text), talk, speaker, identifier))
        others = {
            name: [row[at] for row in rows]
            for at, name in enumerate(("transcript", "talk_id", "speaker_id", "identifier"))
        }
        self._hold({"waveform": Files(places, _sphere_stretch, _SOUND), **others})
