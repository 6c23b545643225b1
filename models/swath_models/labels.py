"""Label files, read into one type."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from swath.errors import InputError
from swath.geometry.boxes import Floats, canonical, from_corners


@dataclass(frozen=True)
class Labels:
    """The objects of one image, under the class names that its file uses."""

    boxes: Floats
    names: list[str]
    oriented: bool
    """False where each box is only the upright envelope of its object."""


Size = tuple[int, int]
Row = tuple[str, Floats]


def _upright(left: float, top: float, w: float, h: float) -> Floats:
    return canonical([left + w / 2, top + h / 2, w, h, 0])


def _numbers(fields: list[str], count: int) -> Floats:
    values = np.array(fields[:count], dtype=np.float64)
    if len(values) < count or not np.isfinite(values).all():
        raise ValueError(f"expected {count} finite numbers")
    return values


def _class_number(field: str) -> str:
    return f"{float(field):g}"


def _dota(fields: list[str], size: Size) -> Row:
    return fields[8], from_corners(_numbers(fields, 8))


def _yolo_obb(fields: list[str], size: Size) -> Row:
    return _class_number(fields[0]), from_corners(_numbers(fields[1:], 8).reshape(4, 2) * size)


def _yolo_obb_pixels(fields: list[str], size: Size) -> Row:
    return _yolo_obb(fields, (1, 1))


def _yolo(fields: list[str], size: Size) -> Row:
    return _class_number(fields[0]), canonical([*_numbers(fields[1:], 4) * (*size, *size), 0])


def _visdrone(fields: list[str], size: Size) -> Row:
    return _class_number(fields[5]), _upright(*_numbers(fields, 4))


_LINE_FORMATS: dict[str, Callable[[list[str], Size], Row]] = {
    "dota-txt": _dota,
    "yolo-obb-txt": _yolo_obb,
    "yolo-obb-pixels-txt": _yolo_obb_pixels,
    "yolo-txt": _yolo,
    "visdrone-txt": _visdrone,
}
_XML_FORMATS = ("robndbox-xml", "voc-xml")
_UPRIGHT_FORMATS = ("yolo-txt", "visdrone-txt", "voc-xml")


def _text_rows(path: Path, format_name: str, size: Size) -> Iterator[Row]:
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        fields = re.split(r"\s*[,;]\s*|\s+", line.replace('"', "").strip())
        if not any(fields) or (format_name == "dota-txt" and ":" in fields[0]):  # such as `gsd:0.1`
            continue
        try:
            yield _LINE_FORMATS[format_name](fields, size)
        except (ValueError, IndexError) as error:
            raise InputError(f"{path}:{number}: not a {format_name} line: {line!r}") from error


def _xml_rows(path: Path, oriented: bool) -> Iterator[Row]:
    parent = "robndbox" if oriented else "bndbox"
    tags = ("cx", "cy", "w", "h", "angle") if oriented else ("xmin", "ymin", "xmax", "ymax")
    for number, item in enumerate(ElementTree.parse(path).iter("object"), 1):
        try:
            values = _numbers([item.findtext(f"{parent}/{tag}", "") for tag in tags], len(tags))
        except ValueError as error:
            raise InputError(f"{path}: object {number} has no complete <{parent}>") from error
        if oriented:
            box = canonical([*values[:4], np.degrees(values[4])])
        else:
            box = _upright(*values[:2], *values[2:] - values[:2])
        yield item.findtext("name", "").strip(), box


def read_labels(path: Path, format_name: str, size: Size) -> Labels:
    """Read the labels of an image whose (width, height) is `size`."""
    known = (*_LINE_FORMATS, *_XML_FORMATS)
    if format_name not in known:
        raise InputError(f"{path}: unknown label format {format_name!r}; use {', '.join(known)}")
    oriented = format_name not in _UPRIGHT_FORMATS
    is_xml = format_name in _XML_FORMATS
    try:
        rows = list(_xml_rows(path, oriented) if is_xml else _text_rows(path, format_name, size))
    except (OSError, UnicodeError, ElementTree.ParseError) as error:
        raise InputError(f"{path}: {error}") from error
    boxes = np.concatenate([np.empty((0, 5)), *(box for _, box in rows)])
    return Labels(boxes, [name for name, _ in rows], oriented)
