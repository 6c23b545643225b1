"""COCO JSON, with boxes or polygons, and HIT-UAV's kind with an angle in each box."""

import json
import math
from itertools import chain
from pathlib import Path
from typing import Any

from swath.errors import InputError
from swath.tables import read_text
from swath_models.labels.types import (
    IGNORED,
    Label,
    Labels,
    any_turned,
    numbers,
    polygon_quad,
    turned_quad,
    upright_quad,
)


def _quad(item: dict[str, Any]) -> list[float]:
    box, parts = item.get("bbox", []), item.get("segmentation")
    if len(box) == 5:
        cx, cy, w, h, radians = numbers(box, 5)
        return turned_quad(cx, cy, w, h, math.degrees(radians))
    if parts and isinstance(parts, list):  # a dictionary is a run-length mask
        points = list(chain.from_iterable(parts))
        return polygon_quad(numbers(points, len(points)))
    left, top, w, h = numbers(box, 4)
    return upright_quad(left, top, left + w, top + h)


def read_coco(path: Path) -> dict[str, Labels] | None:
    """Return labels by image name, or `None` for JSON that is not COCO."""
    try:
        data = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not JSON: {error.msg}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON that can be read: {error}") from error
    if not isinstance(data, dict) or not {"images", "categories"} <= data.keys():
        return None
    place = "its images and categories"
    try:
        names = {item["id"]: str(item["name"]) for item in data["categories"]}
        files = {item["id"]: item.get("file_name") or item["filename"] for item in data["images"]}
        rows: dict[str, list[Label]] = {str(name): [] for name in files.values()}
        for number, item in enumerate(data.get("annotations") or data.get("annotation") or [], 1):
            place = f"annotation {number}"
            name = IGNORED if item.get("iscrowd") else names[item["category_id"]]
            label = Label(name, _quad(item), bool(item.get("difficult")))
            rows[files[item["image_id"]]].append(label)
    except KeyError as error:
        raise InputError(f"{path}: {place}: no such field or id: {error}") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: {place}: {error}") from error
    oriented = any(map(any_turned, rows.values()))
    return {name: Labels.of(found, oriented=oriented) for name, found in rows.items()}
