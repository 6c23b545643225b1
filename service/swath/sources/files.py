"""Image files and folders of them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from swath.imaging.decode import SUFFIXES

PICTURE_ENDING = ".swath.jpg"
"""Marks the pictures that swath draws, so that a folder's search does not take them as input."""


class Listing(NamedTuple):
    paths: list[str]
    """Images, in order. A folder with none stands for itself, so that it gets an error."""
    passed_over: Counter[str]
    """Other files in the folders, by suffix."""


def files_under(root: Path) -> Iterator[Path]:
    """Yield the files under a folder, sorted by path, but for hidden ones and swath's pictures."""
    for path in sorted(root.rglob("*")):
        hidden = any(part.startswith(".") for part in path.relative_to(root).parts)
        if not (hidden or path.is_dir() or path.name.endswith(PICTURE_ENDING)):
            yield path


def list_images(inputs: Iterable[str]) -> Listing:
    """Replace each folder by the images under it."""
    listing = Listing([], Counter())
    for name in inputs:
        root, images = Path(name), []
        for path in files_under(root) if root.is_dir() else ():
            if path.suffix.lower() in SUFFIXES:
                images.append(str(path))
            else:
                listing.passed_over[path.suffix.lower() or "no suffix"] += 1
        listing.paths.extend(images or [name])
    return listing
