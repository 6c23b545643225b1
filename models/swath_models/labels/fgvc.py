"""FGVC-Aircraft's lists: one box a photograph, with its variant, family and manufacturer."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from swath.errors import InputError
from swath.tables import read_text
from swath_models.labels.layout import SPLITS
from swath_models.labels.text import split_line
from swath_models.labels.types import Label, LabelledImage, Labels, numbers, upright_quad

BOXES_NAME = "images_box.txt"
LEVELS = ("variant", "family", "manufacturer")
BANNER_PX = 20
"""The rows of copyright text at the bottom of each photograph."""


def _entries(path: Path) -> Iterator[tuple[str, str, str]]:
    """Yield each line's place, its id, and the rest. A spreadsheet drops an id's leading zeros."""
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if fields := split_line(line):
            if not fields[0].isdecimal() or len(fields) < 2:
                raise InputError(f"{path}:{number}: expected an image's id, then a label or a box")
            yield f"{path}:{number}", fields[0].zfill(7), " ".join(fields[1:])


def read_fgvc(folder: Path) -> Iterator[LabelledImage]:
    """Each label is named after the deepest level whose list is in the folder."""
    quads = {}
    for place, name, rest in _entries(folder / BOXES_NAME):
        try:
            left, top, right, bottom = numbers(rest.split(), 4)
            quads[name] = upright_quad(max(left - 1, 0), max(top - 1, 0), right, bottom)
        except ValueError as error:
            raise InputError(f"{place}: a bad box: {error}") from error
    for split in SPLITS:
        lineages = defaultdict[str, dict[str, str]](dict)
        for level in LEVELS:
            path = folder / f"images_{level}_{split}.txt"
            for place, name, label in _entries(path) if path.is_file() else ():
                if name not in quads:
                    raise InputError(f"{place}: {BOXES_NAME} has no box for {name}")
                lineages[name][level] = label
        for name, lineage in lineages.items():
            labels = Labels.of([Label(next(iter(lineage.values())), quads[name])], oriented=False)
            yield LabelledImage(
                folder / "images" / f"{name}.jpg", labels, ".", split, lineage=lineage
            )
