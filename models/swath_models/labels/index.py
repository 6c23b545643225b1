"""`index.tsv`: a table that joins several data sets, or gives splits and poses."""

from pathlib import Path
from typing import NamedTuple

from swath.errors import InputError
from swath.pose import Pose
from swath.tables import read_table
from swath_models.labels.layout import SPLITS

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
    header, rows = read_table(path, set(_COLUMNS).issubset, f"the columns {', '.join(_COLUMNS)}")
    entries = []
    for number, cells in rows:
        try:
            entries.append(_entry(dict(zip(header, cells, strict=False))))
        except ValueError as error:
            raise InputError(f"{path}:{number}: {error}") from error
    return entries
