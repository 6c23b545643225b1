"""`index.tsv`: a table that joins several data sets, or gives splits and poses."""

import csv
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from swath.errors import InputError
from swath.pose import Pose
from swath_models.labels.layout import SPLITS
from swath_models.labels.types import read_text

INDEX_NAME = "index.tsv"
_COLUMNS = ("image", "label", "format", "split")


class Entry(NamedTuple):
    image: Path
    label: Path
    format_name: str
    split: str
    pose: Pose


def _entry(row: dict[str, str]) -> Entry:
    if not (row["image"] and row["label"]) or row["split"].lower() not in SPLITS:
        raise ValueError(f"a row needs an image, a label and a split of {', '.join(SPLITS)}")
    altitude_m, angle_deg, hfov_deg = (
        float(row[name].replace(",", ".")) if row.get(name) else None
        for name in ("altitude_m", "angle_deg", "hfov_deg")
    )
    pitch_deg = None if angle_deg is None else -angle_deg
    pose = Pose(altitude_m=altitude_m, pitch_deg=pitch_deg, hfov_deg=hfov_deg)
    image, label = (Path(row[name].replace("\\", "/")) for name in ("image", "label"))
    return Entry(image, label, row["format"].lower(), row["split"].lower(), pose)


def read_index(path: Path) -> list[Entry]:
    """Read the rows under the header, whether tabs, commas or semicolons part them."""
    lines = read_text(path).splitlines()
    for delimiter in "\t,;":
        table = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter)]
        for start, row in enumerate(table[:20], 1):
            if set(_COLUMNS) <= set(header := [name.lower() for name in row]):
                return _entries(path, header, table[start:], start + 1)
    raise InputError(f"{path}: no header row names the columns {', '.join(_COLUMNS)}")


def _entries(path: Path, header: list[str], body: list[list[str]], start: int) -> list[Entry]:
    entries = []
    for number, cells in enumerate(body, start):
        try:
            if any(cells):
                entries.append(_entry(dict(zip_longest(header, cells, fillvalue=""))))
        except ValueError as error:
            raise InputError(f"{path}:{number}: {error}") from error
    return entries
