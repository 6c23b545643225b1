"""Formats with one text file an image and one line an object: DOTA, YOLO and VisDrone."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from swath.errors import InputError
from swath.tables import read_text
from swath_models.labels.types import IGNORED, Label, Labels, numbers, upright_quad

_VISDRONE = (
    "ignored-region", "pedestrian", "people", "bicycle", "car", "van", "truck", "tricycle",
    "awning-tricycle", "bus", "motor", "others",
)  # fmt: skip
_HEADER = re.compile(r"([A-Za-z_]+)\s*:\s*(.*)")
_MOST_NORMALISED = 1.5
"""A corner may lie outside its image."""
_PLAUSIBLE_GSD_M = (0.001, 100)


def _class_number(field: str) -> str:
    (number,) = numbers([field], 1)
    if number < 0 or not number.is_integer():
        raise ValueError("a class is a whole number")
    return str(int(number))


def _dota(fields: list[str]) -> Label:
    """Eight coordinates and a name, then perhaps a difficulty and a heading."""
    words, tail = fields[8:], list[float]()
    with suppress(ValueError):
        while len(words) > 1 and len(tail) < 2:
            tail = numbers(words[-1:], 1) + tail
            words = words[:-1]
    quad = numbers(fields[:8], 8)
    if not words or tail[:1] not in ([], [0], [1], [2]):
        raise ValueError("expected a class, and a difficulty of 0, 1 or 2, after the corners")
    return Label(" ".join(words), quad, any(tail[:1]))


def _yolo_obb(fields: list[str]) -> Label:
    return Label(_class_number(fields[0]), numbers(fields[1:], 8))


def _yolo(fields: list[str]) -> Label:
    cx, cy, w, h = numbers(fields[1:], 4)
    quad = upright_quad(cx - w / 2, cy - h / 2, cx + w / 2, cy + h / 2)
    return Label(_class_number(fields[0]), quad)


def _visdrone(fields: list[str]) -> Label:
    left, top, w, h, counted, *_ = numbers(fields, 8)
    if (number := int(_class_number(fields[5]))) >= len(_VISDRONE):
        raise ValueError(f"the classes are 0 to {len(_VISDRONE) - 1}")
    name = _VISDRONE[number] if counted else IGNORED
    return Label(name, upright_quad(left, top, left + w, top + h))


class TextFormat(NamedTuple):
    parse: Callable[[list[str]], Label]
    oriented: bool
    normalised: bool = False
    numbered: bool = False
    """Classes are numbers, which a file of names may explain."""

    def read(self, fields: list[str]) -> Label:
        label = self.parse(fields)
        if self.normalised and max(map(abs, label.quad)) > _MOST_NORMALISED:
            raise ValueError("its coordinates are not shares of the image")
        return label


TEXT_FORMATS = {
    "dota-txt": TextFormat(_dota, oriented=True),
    "yolo-obb-txt": TextFormat(_yolo_obb, oriented=True, normalised=True, numbered=True),
    "yolo-obb-pixels-txt": TextFormat(_yolo_obb, oriented=True, numbered=True),
    "yolo-txt": TextFormat(_yolo, oriented=False, normalised=True, numbered=True),
    "yolo-pixels-txt": TextFormat(_yolo, oriented=False, numbered=True),
    "visdrone-txt": TextFormat(_visdrone, oriented=False),
}


def split_line(line: str) -> list[str]:
    """Split at spaces, tabs, commas or semicolons; beside the others, a comma is a decimal mark."""
    line = line.replace('"', "").strip(" \t,;")
    if "," not in line and ";" not in line:
        return line.split()
    if "," in line and not re.search(r",\s", line) and re.search(r"[\s;]", line):
        line = re.sub(r"(?<=\d),(?=\d)", ".", line)
    return re.split(r"\s*[,;]\s*|\s+", line) if line else []


def _lines(path: Path, header: dict[str, str]) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if ":" in line and (found := _HEADER.fullmatch(line.strip(' \t,;"'))):
            header[found[1].lower()] = found[2].replace(",", ".")
        elif fields := split_line(line):
            yield number, fields


def fitting_formats(paths: Iterable[Path]) -> list[str]:
    """Return the formats that most lines of these files fit; more than one if that is open."""
    fits, lines = Counter[str](), 0
    for path in paths:
        for _, fields in islice(_lines(path, {}), 500):
            lines += 1
            for name, form in TEXT_FORMATS.items():
                with suppress(ValueError):
                    label = form.read(fields)
                    # Coordinates that are all near 1 or less are not pixels.
                    fits[name] += form.normalised or max(label.quad) > _MOST_NORMALISED
        if lines > 500:
            break
    best = max(fits.values(), default=0)
    names = [name for name, count in fits.items() if count == best > lines / 2 - 1 and count]
    if names == ["yolo-pixels-txt"]:  # the same five numbers could start with a corner
        names.append("another order of five numbers")
    if names == ["dota-txt", "yolo-obb-pixels-txt"] and _ends_in_coordinates(path):
        names.remove("dota-txt")
    return names if lines else ["yolo-txt"]


def _ends_in_coordinates(path: Path) -> bool:
    """Whether the last column is too large for a class's number, and the first is not."""
    ends = [(float(fields[0]), float(fields[-1])) for _, fields in _lines(path, {})]
    return max((first for first, _ in ends), default=0) < 100 <= max(last for _, last in ends)


def _header_number(header: dict[str, str], key: str) -> float | None:
    """DOTA writes `gsd:null`, and worse, where it does not know."""
    with suppress(KeyError, ValueError):
        return numbers([header[key]], 1)[0]
    return None


def read_lines(
    path: Path, format_name: str, size: Callable[[], tuple[int, int]], names: Mapping[str, str]
) -> Labels:
    """Read one image's labels. `size` gives its width and height, and `names` its classes."""
    form, header, rows = TEXT_FORMATS[format_name], dict[str, str](), []
    for number, fields in _lines(path, header):
        try:
            label = form.read(fields)
            if form.numbered and names and label.name not in names:
                raise ValueError(f"the data set names only classes {', '.join(names)}")
        except ValueError as error:
            line = " ".join(fields)[:200]
            raise InputError(f"{path}:{number}: {line!r} is not {format_name}: {error}") from error
        rows.append(label._replace(name=names[label.name]) if form.numbered and names else label)
    labels = Labels.of(rows, oriented=form.oriented)
    gsd_m = _header_number(header, "gsd")
    return replace(
        labels,
        quads=labels.quads * size() if form.normalised and rows else labels.quads,
        gsd_m=gsd_m if gsd_m and _PLAUSIBLE_GSD_M[0] < gsd_m < _PLAUSIBLE_GSD_M[1] else None,
        altitude_m=_header_number(header, "flightheight"),
    )
