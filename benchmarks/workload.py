"""The frames that are timed: real 4K JPEGs, each told a pose from CODrone's mix."""

import sys
from itertools import cycle
from pathlib import Path

import numpy as np

from swath.imaging.decode import open_image
from swath.loadtest.workload import CODRONE_POSES
from swath.sources.files import Photos


def mixed_frames(inputs):
    """Return twenty (JPEG bytes, pose) pairs."""
    contents = (Path(path).read_bytes() for path in Photos(map(str, inputs)).inputs)
    pictures = (open_image(content) for content in contents if content.startswith(b"\xff\xd8"))
    jpegs = [each.content for each in pictures if (each.width, each.height) == (3840, 2160)]
    if not jpegs:
        sys.exit("none of the inputs is a 3840x2160 JPEG")
    # In the order of the poses, so that each pose meets each frame.
    return list(
        zip(cycle(jpegs), sorted(CODRONE_POSES, key=lambda p: (p.altitude_m, -p.pitch_deg)))
    )


def repeated(pixels, width, height):
    """Fill a larger picture with copies of one."""
    counts = -(-height // pixels.shape[0]), -(-width // pixels.shape[1]), 1
    return np.ascontiguousarray(np.tile(pixels, counts)[:height, :width])
