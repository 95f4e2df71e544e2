"""Reading a video whose frames are known."""

import numpy as np
import pytest

from mindspore.dataset import vision

av = pytest.importorskip("av")
FRAMES = np.random.default_rng(0).integers(0, 256, (4, 6, 8, 3), dtype=np.uint8)


@pytest.fixture
def path(tmp_path):
    with av.open(str(tmp_path / "clip.avi"), "w") as container:
        stream = container.add_stream("png", rate=10, width=8, height=6, pix_fmt="rgb24")
        for frame in [*map(av.VideoFrame.from_ndarray, FRAMES), None]:
            container.mux(stream.encode(frame))
    return str(tmp_path / "clip.avi")


def test_frames_and_times_come_back(path):
    frames, sound, rates = vision.read_video(path, 0.1, 0.2, "sec")
    np.testing.assert_array_equal(frames, FRAMES[1:3])
    assert (sound.size, rates["video_fps"]) == (0, 10)
    assert vision.read_video_timestamps(path, "sec") == ([0, 0.1, 0.2, 0.3], 10)
    np.testing.assert_array_equal(vision.DecodeVideo()(vision.read_file(path))[0], FRAMES)
    np.testing.assert_array_equal(vision.VideoDecoder(path).get_frames_at([3, 0, 3]), FRAMES[[3, 0, 3]])


def test_other_files_are_refused(path, tmp_path):
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile clip.avi\n")
    for name in ("list.mp4", "missing.mp4"):
        with pytest.raises(RuntimeError, match=f"{name}' cannot be read as a video"):
            vision.read_video(str(tmp_path / name))
