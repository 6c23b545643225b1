"""XML formats: VOC and its oriented kinds (roLabelImg, MAR20, DIOR-R), and CVAT."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from swath.errors import InputError
from swath_models.labels.types import (
    Label,
    Labels,
    any_turned,
    numbers,
    polygon_quad,
    turned_quad,
    upright_quad,
)

_CORNERS = [
    f"{axis}_{corner}"
    for corner in ("left_top", "right_top", "right_bottom", "left_bottom")
    for axis in "xy"
]
_LINE = "line in the file"


def parse_xml(path: Path) -> Element:
    """Parse with tags in lower case, and each element's line number among its attributes."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler = lambda tag, attributes: builder.start(
        tag.lower(), attributes | {_LINE: str(parser.CurrentLineNumber)}
    )
    parser.EndElementHandler = lambda tag: builder.end(tag.lower())
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(path.read_bytes(), True)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise InputError(f"{path}:{parser.ErrorLineNumber}: not XML: {error}") from error
    return builder.close()


def _each(path: Path, items: Iterable[Element], read: Callable[[Element], Label]) -> list[Label]:
    rows = []
    for item in items:
        try:
            rows.append(read(item))
        except ValueError as error:
            raise InputError(f"{path}:{item.get(_LINE)}: a bad <{item.tag}>: {error}") from error
    return rows


def _values(box: Element, tags: Iterable[str]) -> list[float]:
    texts = {tag: box.findtext(tag, box.get(tag, "")).strip() for tag in tags}
    if missing := [tag for tag, text in texts.items() if not text]:
        raise ValueError(f"it lacks {', '.join(missing)}")
    return numbers(list(texts.values()), len(texts))


def _voc_object(item: Element) -> Label:
    if (box := item.find("robndbox")) is not None and box.find(_CORNERS[0]) is not None:
        quad = _values(box, _CORNERS)
    elif box is not None:
        cx, cy, w, h, radians = _values(box, ("cx", "cy", "w", "h", "angle"))
        quad = turned_quad(cx, cy, w, h, math.degrees(radians))
    elif (box := item.find("bndbox")) is not None:
        quad = upright_quad(*_values(box, ("xmin", "ymin", "xmax", "ymax")))
    else:
        raise ValueError("it has no <bndbox> or <robndbox>")
    if not (name := item.findtext("name", "").strip()):
        raise ValueError("it has no <name>")
    return Label(name, quad, item.findtext("difficult", "").strip().lower() in ("1", "2", "true"))


def read_voc(path: Path, root: Element) -> Labels:
    if root.tag != "annotation":
        raise InputError(f"{path}: a VOC file starts with <annotation>, not <{root.tag}>")
    oriented = root.find(".//robndbox") is not None or root.find(".//object") is None
    return Labels.of(_each(path, root.iter("object"), _voc_object), oriented=oriented)


def _cvat_shape(shape: Element) -> Label:
    if not (name := shape.get("label", "").strip()):
        raise ValueError("it has no label")
    if shape.tag == "polygon":
        points = shape.get("points", "").replace(";", ",").split(",")
        return Label(name, polygon_quad(numbers(points, len(points))))
    if shape.tag != "box":
        raise ValueError("only a box or a polygon can be read")
    left, top, right, bottom = _values(shape, ("xtl", "ytl", "xbr", "ybr"))
    (angle,) = numbers([shape.get("rotation", 0)], 1)
    centre = (left + right) / 2, (top + bottom) / 2
    return Label(name, turned_quad(*centre, right - left, bottom - top, angle))


def read_cvat(path: Path, root: Element, frames: list[str]) -> dict[str, Labels]:
    """Return labels by image name. Tracks number the `frames`, which are names in order."""
    shapes = {
        image.get("name", ""): [shape for shape in image if shape.tag != "tag"]
        for image in root.iter("image")
    }
    for track in root.iter("track"):
        for shape in track:
            if shape.get("outside") != "1":
                shape.set("label", track.get("label", ""))
                frame = shape.get("frame", "")
                if not frame.isdecimal() or float(frame) >= len(frames):
                    where = f"{path}:{shape.get(_LINE)}"
                    raise InputError(f"{where}: frame {frame!r}, but {len(frames)} images are here")
                shapes.setdefault(frames[int(float(frame))], []).append(shape)
    if root.find("track") is not None:
        shapes = {name: [] for name in frames} | shapes
    rows = {name: _each(path, items, _cvat_shape) for name, items in shapes.items()}
    oriented = any(map(any_turned, rows.values()))
    return {name: Labels.of(found, oriented=oriented) for name, found in rows.items()}
