"""The frames that are timed: real 4K JPEGs, each told a pose from CODrone's mix."""

import sys
from itertools import cycle
from pathlib import Path

from swath import Pose
from swath.imaging.decode import open_image
from swath.sources.files import Photos

MIX = {(30, -30): 4, (30, -90): 3, (60, -30): 4, (60, -90): 4, (100, -30): 2, (100, -90): 3}
"""Frames in twenty at each altitude and pitch, after CODrone's 10,004."""


def mixed_frames(inputs):
    """Return twenty (JPEG bytes, pose) pairs."""
    contents = [Path(path).read_bytes() for path in Photos(inputs).inputs]
    sizes = [(picture.width, picture.height) for picture in map(open_image, contents)]
    jpegs = [
        content
        for content, size in zip(contents, sizes, strict=True)
        if size == (3840, 2160) and content.startswith(b"\xff\xd8")
    ]
    if not jpegs:
        sys.exit("none of the inputs is a 3840x2160 JPEG")
    poses = [
        Pose(altitude_m=altitude, pitch_deg=pitch, hfov_deg=74)
        for (altitude, pitch), count in MIX.items()
        for _ in range(count)
    ]
    return list(zip(cycle(jpegs), poses))
