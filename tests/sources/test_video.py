import av
import numpy as np
import pytest

from swath import Pose
from swath.sources.video import Video
from tests.support.images import painted, write_video


@pytest.mark.skipif(
    not hasattr(av.VideoStream, "set_display_rotation"), reason="this PyAV cannot write a rotation"
)
@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_frames_are_upright_rgb(tmp_path, rotation):
    stored = painted([(24, 16, 48, 32, 0)], (160, 96))
    write_video(tmp_path / "v.mp4", [stored] * 2, rotation)
    first, _ = Video(tmp_path / "v.mp4").frames(Pose())
    assert np.abs(first.image.astype(int) - np.rot90(stored, rotation // 90)).mean() < 4
