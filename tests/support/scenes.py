"""Generated scenes, and a detector that reports exactly what each tile shows of them."""

import math

import numpy as np
import shapely

from swath.merging.merge import merge
from swath.model.candidates import Candidates
from swath.planning.plan import Tile
from tests.support import oracle

SIZE = (3840, 2160)
HFOV = 74
VIEWPOINTS = [(altitude, pitch) for altitude in (30, 60, 100) for pitch in (-30, -90)]
SMALLEST_PX = 4
"""The stub cannot see what is shorter than this in a tile, so too coarse a tile loses objects."""

FIELD_GRID = [
    Tile((x, y, x + 1024, y + 1024), 1.0, 1024, 1024)
    for y in (0, 824, 1136)
    for x in (0, 824, 1648, 2472, 2816)
]
"""A fixed grid of 1024-pixel tiles that overlap by 200."""


def scene(altitude, pitch, seed):
    """Return the boxes of barges longer than a tile, buses and cars, spread over the frame."""
    rng = np.random.default_rng(seed)
    frame, dip = shapely.box(0, 0, *SIZE), math.radians(-pitch)
    focal = SIZE[0] / 2 / math.tan(math.radians(HFOV) / 2)
    boxes, shapes = [], []

    def place(box):
        shape = oracle.polygon(box)
        free = not shapely.intersects(shape.buffer(2), shapes).any() if shapes else True
        if fits := frame.contains(shape) and free:
            boxes.append(box)
            shapes.append(shape)
        return fits

    while len(boxes) < 2:
        centre = rng.uniform((0, 0), SIZE)
        place((*centre, rng.uniform(2000, 3300), rng.uniform(80, 220), rng.uniform(-40, 40)))
    for length, width, tries in ((12, 2.6, 40), (4.5, 1.9, 250)):
        for _ in range(tries):
            u, v = (rng.uniform((0, 0), SIZE) - np.array(SIZE) / 2) / focal
            reach = altitude / (math.sin(dip) + v * math.cos(dip))
            spot = u * reach, (math.cos(dip) - v * math.sin(dip)) * reach
            outline = oracle.polygon((*spot, length, width, rng.uniform(0, 180))).exterior.coords
            points = [oracle.ground_to_pixel(*p, altitude, pitch, HFOV) for p in outline]
            place(oracle.smallest_box(shapely.Polygon(points)))
    return boxes


def look(boxes, tile, rng=None):
    """Return the smallest box round each object's part in the tile, in the tile's pixels."""
    rows = []
    parts = shapely.intersection([oracle.polygon(b) for b in boxes], shapely.box(*tile.rect))
    for part in parts[shapely.area(parts) > 0]:
        cx, cy, w, h, angle = oracle.smallest_box(part)
        row = np.array([cx - tile.rect[0], cy - tile.rect[1], w, h]) * tile.scale
        row[:2] += tile.x, tile.y
        if row[2:].max() >= SMALLEST_PX:
            rows.append([*row, angle])
    scores = rng.uniform(0.5, 1, len(rows)) if rng else np.full(len(rows), 0.9)
    return Candidates(np.array(rows).reshape(-1, 5), scores, np.zeros(len(rows), np.int64))


def detect(boxes, tiles, size=SIZE, rng=None):
    return merge([look(boxes, tile, rng) for tile in tiles], tiles, size).boxes


def tally(truth, found):
    """Return how many objects came out once and whole, and how many other boxes there are."""
    shapes = [oracle.polygon(box) for box in found]
    tree, whole = shapely.STRtree(shapes), 0
    for shape in map(oracle.polygon, truth):
        whole += sum(oracle.shape_iou(shape, shapes[i]) >= 0.7 for i in tree.query(shape)) == 1
    return np.array([whole, len(found) - whole, len(truth)])
