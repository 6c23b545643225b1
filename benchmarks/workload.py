"""The frames that are timed: real 4K JPEGs, each told a pose from CODrone's mix."""

import re
import sys
from itertools import cycle
from pathlib import Path

from swath.imaging.decode import open_image
from swath.loadtest.workload import CODRONE_POSES
from swath.sources.files import Photos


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
    return list(zip(cycle(jpegs), CODRONE_POSES))


def peak_mb(pid="self"):
    """Return the most memory that a process has held, on Linux."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6
