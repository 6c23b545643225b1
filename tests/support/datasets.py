"""Tiny data sets of painted boxes, in each benchmark's own layout."""

from pathlib import Path

import numpy as np

from swath.geometry.boxes import corners
from tests.support.images import painted, save

SIZE = (320, 256)


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())


def scene(seed):
    """Return a picture and the corners of its six boxes: three slim and red, then three wide."""
    rng = np.random.default_rng(seed)
    rows = ((60, 16), (190, 38))
    boxes = [(x, y, 45, width, rng.uniform(-90, 90)) for y, width in rows for x in (60, 160, 260)]
    pixels = painted(boxes, SIZE)
    pixels[128:] = pixels[128:, :, :1]
    return pixels, corners(boxes).reshape(-1, 8).round(1)


def _dota_lines(quads, slim, wide):
    names = [slim] * 3 + [wide] * 3
    return [f"{' '.join(map(str, quad))} {n} 0\n" for quad, n in zip(quads, names, strict=True)]


def dota(root):
    for n, split in enumerate(["train"] * 5 + ["val"]):
        pixels, quads = scene(n)
        lines = ["imagesource:GoogleEarth\n", "gsd:0.1\n", *_dota_lines(quads, "plane", "ship")]
        write(root / split / f"images/P{n:04}.png", save(pixels, "PNG"))
        write(root / split / f"labelTxt/P{n:04}.txt", "".join(lines))
    return root


def codrone(root):
    for n, split in enumerate(["train"] * 5 + ["val"] * 2):
        pixels, quads = scene(n)
        stem = f"day_canton_road_{(30, 60)[n % 2]}m_90c_frame_{n}"
        lines = [*_dota_lines(quads, "car", "bus"), "0 0 20 0 20 20 0 20 ignored 0\n"]
        write(root / split / f"images/{stem}.jpg", save(pixels, "JPEG", quality=95))
        write(root / split / f"annfile/{stem}.txt", "".join(lines))
    return root


def mar20(root):
    ends = ("left_top", "right_top", "right_bottom", "left_bottom")
    tags = [f"{axis}_{end}" for end in ends for axis in "xy"]

    def xml(kind, tags, rows):
        objects = [
            f"<object><name>A{1 + n // 3}</name><{kind}>"
            + "".join(f"<{tag}>{value}</{tag}>" for tag, value in zip(tags, row, strict=True))
            + f"</{kind}></object>"
            for n, row in enumerate(rows)
        ]
        return f"<annotation>{''.join(objects)}</annotation>"

    for n in range(1, 7):
        pixels, quads = scene(n)
        points = quads.reshape(-1, 4, 2)
        upright = np.hstack([points.min(axis=1), points.max(axis=1)])
        write(root / f"JPEGImages/{n}.jpg", save(pixels, "JPEG", quality=95))
        write(root / f"Annotations/Oriented Bounding Boxes/{n}.xml", xml("robndbox", tags, quads))
        write(
            root / f"Annotations/Horizontal Bounding Boxes/{n}.xml",
            xml("bndbox", ("xmin", "ymin", "xmax", "ymax"), upright),
        )
    write(root / "ImageSets/Main/train.txt", "1\n2\n3\n4\n5\n")
    write(root / "ImageSets/Main/test.txt", "6\n")
    return root


AIRCRAFT = {
    ("A318", "A320", "Airbus"): (220, 30, 30),
    ("A319", "A320", "Airbus"): (120, 120, 120),
    ("Cessna 172", "Cessna 172", "Cessna"): (250, 250, 250),
}


def fgvc(root):
    data, lists = root / "fgvc-aircraft-2013b/data", {}
    for n in range(18):
        name, split = f"{n:07}", ("train", "val", "test")[n // 6]
        lineage, colour = list(AIRCRAFT.items())[n % 3]
        pixels = np.full((120, 160, 3), 30, np.uint8)
        pixels[50 - 12 * (n % 3) : 60 + 12 * (n % 3), 20:140] = colour
        write(data / f"images/{name}.jpg", save(pixels, "JPEG"))
        lists.setdefault("images_box.txt", []).append(f"{name} 21 26 140 84\n")
        lists.setdefault(f"images_{split}.txt", []).append(f"{name}\n")
        for level, label in zip(("variant", "family", "manufacturer"), lineage, strict=True):
            lists.setdefault(f"images_{level}_{split}.txt", []).append(f"{name} {label}\n")
    for name, lines in lists.items():
        write(data / name, "".join(lines))
    return root
