"""Image files and folders of them."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from swath.errors import InputError
from swath.frames import Frame
from swath.imaging.decode import SUFFIXES
from swath.pose import Pose
from swath.sources.names import is_feed, shown_name

PICTURE_ENDING = ".swath.jpg"
"""Marks the pictures that swath draws, so that a folder's search does not take them as input."""
_log = logging.getLogger(__name__)


def files_under(root: Path) -> Iterator[Path]:
    """Yield the files under a folder, sorted by path, but for hidden ones and swath's pictures."""
    for path in sorted(root.rglob("*")):
        hidden = any(part.startswith(".") for part in path.relative_to(root).parts)
        if not (hidden or path.is_dir() or path.name.endswith(PICTURE_ENDING)):
            yield path


class Photos:
    """Files, and the images under folders. A folder with none stands for itself, and fails."""

    live, rate, skipped = False, 2.0, 0

    def __init__(self, names: Iterable[str], pose: Pose | None = None) -> None:
        self.inputs, self._pose, passed_over = list[str](), pose, Counter[str]()
        for name in names:
            if is_feed(name):
                raise InputError(f"{shown_name(name)}: that is a feed, for `swath stream`")
            root, images = Path(name), []
            for path in files_under(root) if root.is_dir() else ():
                if path.suffix.lower() in SUFFIXES:
                    images.append(str(path))
                else:
                    passed_over[path.suffix.lower() or "no suffix"] += 1
            self.inputs.extend(images or [name])
        self.frame_count = len(self.inputs)
        if passed_over:
            counts = ", ".join(f"{count} {suffix}" for suffix, count in passed_over.most_common())
            _log.info("passed over files that are not JPEG, PNG or TIFF: %s", counts)

    def __iter__(self) -> Iterator[Frame]:
        return (Frame(path, self._pose) for path in self.inputs)

    def describe(self, frame: Frame | None) -> dict[str, Any]:
        return {"source": str(frame and frame.image)}

    def close(self) -> None:
        pass
