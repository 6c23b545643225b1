"""What a data set's folders and file names say: splits, poses and the names of classes."""

import re
from functools import cache
from pathlib import Path

import yaml

from swath.errors import InputError
from swath.pose import Pose
from swath.tables import read_text

SPLITS = ("train", "val", "test")
_SPLIT = re.compile(r"(?:^|[^a-z])(train|val|test)(?:id|idation|ing)?(?:$|[^a-z])")
_POSE_IN_NAME = (
    re.compile(r"_(\d+)m_(\d+)c(?:_\d+)?_frame_\d+"),  # CODrone
    re.compile(r"^[01]_(\d{2,3})_(\d\d)_\d_\d{5}$"),  # HIT-UAV
)
_NAME_FILES = ("data.yaml", "dataset.yaml", "classes.yaml", "classes.txt", "*.names")


def split_in(*names: str) -> str | None:
    """Return the split that the last of these folder or file names to tell one tells.

    >>> split_in("VisDrone2019-DET-val", "images"), split_in("valley")
    ('val', None)
    """
    found = (_SPLIT.search(name.lower()) for name in reversed(names))
    return next((match[1] for match in found if match), None)


def listed_splits(root: Path) -> dict[str, str]:
    """Return each stem's split, from the lists that VOC, MAR20 and DIOR keep."""
    lists = [(split, root / "ImageSets/Main" / f"{split}.txt") for split in SPLITS]
    return {
        stem: split for split, path in lists if path.is_file() for stem in read_text(path).split()
    }


def pose_in(stem: str) -> Pose:
    """
    >>> pose_in("night _yangfanpark_60m_90c_3_frame_1800").known()
    {'altitude_m': 60.0, 'pitch_deg': -90.0}
    """
    for pattern in _POSE_IN_NAME:
        if found := pattern.search(stem):
            return Pose(altitude_m=int(found[1]), pitch_deg=-int(found[2]))
    return Pose()


def _read_names(path: Path) -> dict[str, str]:
    if path.suffix != ".yaml":
        lines = (line.strip() for line in read_text(path).splitlines())
        return {str(number): name for number, name in enumerate(filter(None, lines))}
    try:
        data = yaml.safe_load(read_text(path))
        names = data.get("names", data)
        pairs = enumerate(names) if isinstance(names, list) else names.items()
        return {str(int(number)): str(name).rstrip(".") for number, name in pairs}
    except (yaml.YAMLError, AttributeError, ValueError) as error:
        raise InputError(f"{path}: expected `names`, as a list or by number") from error


class ClassNames:
    """Finds the names of numbered classes in a label's folder, or the nearest one above it."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.of = cache(self._find)

    def _find(self, folder: Path) -> dict[str, str]:
        for pattern in _NAME_FILES:
            for path in sorted(folder.glob(pattern)):
                return _read_names(path)
        return self.of(folder.parent) if self._root in folder.parents else {}
