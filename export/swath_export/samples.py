"""Tiles for calibration and for the parity gate."""

from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np

from swath.demo.flight import render_flight
from swath.imaging.cut import cut_sheet
from swath.imaging.decode import Pixels, read_pixels
from swath.planning.plan import Tile
from swath.pose import Pose
from swath.sources.files import Photos

_SIZE = (512, 512)
_SCALES = (1.0, 0.5, 0.7, 0.35)


def sample_tiles(
    inputs: Sequence[str], size: tuple[int, int] | None, count: int, seed: int
) -> list[Pixels]:
    """Cut tiles, at the scales that plans use, from the images or else from a rendered flight."""
    rng = np.random.default_rng(seed)
    paths = Photos(inputs).inputs
    chosen = [paths[i] for i in rng.permutation(len(paths))[:count]]
    images = map(read_pixels, chosen or [next(render_flight(Pose())).image])
    width, height = size or _SIZE
    scales, tiles = cycle(_SCALES), []
    for pixels in images:
        for scale in islice(scales, -(-count // max(len(chosen), 1))):
            extent = np.minimum(np.array([width, height]) / scale, pixels.shape[1::-1]).astype(int)
            left, top = rng.integers(0, pixels.shape[1::-1] - extent, endpoint=True).tolist()
            rect = left, top, left + int(extent[0]), top + int(extent[1])
            tiles.append(cut_sheet(pixels, 1, (Tile(rect, scale, width, height),))[0])
    return tiles[:count]
