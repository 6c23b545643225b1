"""A data set on disk: `index.tsv`, the images and their labels, in the recipe's classes."""

import csv
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from swath.errors import InputError
from swath.geometry.boxes import Floats
from swath_models.labels import Labels, read_labels
from swath_models.recipe import ANY, IGNORE, Recipe

ANY_ID, IGNORE_ID = -1, -2
_SPLITS = ("train", "val", "test")
_COLUMNS = ("image", "label", "format", "split", "width", "height")


@dataclass(frozen=True)
class Sample:
    """One image and its objects."""

    path: Path
    source: str
    boxes: Floats
    class_ids: NDArray[np.int64]
    """An index into the card's classes, `ANY_ID` or `IGNORE_ID`."""
    oriented: bool
    gsd_m: float


def _sample(path: Path, source_name: str, labels: Labels, recipe: Recipe) -> Sample:
    source = recipe.sources[source_name]
    ids = {name: i for i, name in enumerate(recipe.card.labels)} | {ANY: ANY_ID, IGNORE: IGNORE_ID}
    keep = [i for i, name in enumerate(labels.names) if name in source.classes]
    boxes = labels.boxes[keep]
    class_ids = np.array([ids[source.classes[labels.names[i]]] for i in keep], dtype=np.int64)
    lengths = boxes[class_ids == 0, 2]
    gsd_m = source.gsd_m
    if len(lengths) >= 3:
        gsd_m = recipe.card.classes[0].length_m / float(np.median(lengths))
    return Sample(path, source_name, boxes, class_ids, labels.oriented, gsd_m)


def _index_rows(index: Path) -> list[dict[str, str]]:
    if not index.is_file():
        raise InputError(f"{index}: no such file; a data set lists its images there")
    # A stray byte can only spoil a name, and then the file of that name is reported as missing.
    with index.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        lines = [[cell.strip() for cell in line] for line in csv.reader(file, delimiter="\t")]
    header, *body = [line for line in lines if any(line)] or [[]]
    header = [name.lower() for name in header]
    if missing := [name for name in _COLUMNS if name not in header]:
        raise InputError(f"{index}: the first row, split at tabs, lacks {', '.join(missing)}")
    rows = [dict(zip_longest(header, line, fillvalue="")) for line in body]
    for row in rows:
        row["split"], row["format"] = row["split"].lower(), row["format"].lower()
        if not row["image"] or row["split"] not in _SPLITS:
            raise InputError(
                f"{index}: each row needs an image and a split of {', '.join(_SPLITS)}, "
                f"not {row['image']!r} and {row['split']!r}"
            )
    return rows


def read_split(root: Path, split: str, recipe: Recipe) -> list[Sample]:
    """Read the images of `split` from the sources that the recipe names."""
    samples = []
    for row in _index_rows(root / "index.tsv"):
        image = Path(row["image"])
        source = recipe.sources.get(image.parts[0])
        if row["split"] != split or source is None or image.stem in source.exclude:
            continue
        if not (row["width"].isdecimal() and row["height"].isdecimal()):
            raise InputError(f"{root / 'index.tsv'}: {image} has no whole width and height")
        size = int(row["width"]), int(row["height"])
        labels = read_labels(root / row["label"], row["format"], size)
        samples.append(_sample(root / image, image.parts[0], labels, recipe))
    empty = Labels(np.empty((0, 5)), [], oriented=True)
    for name, source in recipe.sources.items():
        if source.negatives and split == "train":
            images = sorted((root / name).glob("*.jpg"))
            samples += [_sample(path, name, empty, recipe) for path in images]
    return samples
