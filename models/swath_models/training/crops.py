"""Random training crops: any angle, a wide range of scales, and varied light."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from swath.geometry.boxes import Floats, corners, from_corners
from swath.geometry.camera import Camera
from swath.imaging.cut import PAD_VALUE
from swath.imaging.decode import Pixels, read_pixels
from swath_models.recipe import Recipe
from swath_models.training.clutter import add_clutter, blend, box_mask
from swath_models.training.kept import Kept
from swath_models.training.light import vary_light
from swath_models.training.samples import Sample

_MAX_ENLARGEMENT = 3.0
_MIN_VISIBLE_SHARE = 0.3
_UNIT_GRID = np.stack(np.meshgrid(np.linspace(-0.5, 0.5, 33), np.linspace(-0.5, 0.5, 9)), -1)


@dataclass(frozen=True)
class Crop:
    pixels: Pixels
    boxes: Floats
    classes: NDArray[np.bool_]
    """As in `Sample`."""
    labelled: NDArray[np.bool_]
    """The classes that its source labels."""
    oriented: bool


def visible_parts(boxes: Floats, side: int) -> tuple[Floats, Floats]:
    """Shorten each box to its part inside a square crop; also return the share that is inside.

    The network learns to report what a tile shows, which lets the merge join an object's parts.
    """
    points = corners(boxes)
    axes = np.stack([points[:, 1] - points[:, 0], points[:, 3] - points[:, 0]], axis=1)
    grid = _UNIT_GRID.reshape(-1, 2)
    spots = boxes[:, None, :2] + grid @ axes
    inside = ((spots >= 0) & (spots <= side)).all(axis=2)
    share = inside.mean(axis=1)
    counted = (inside | (share == 0)[:, None])[..., None]
    low = np.where(counted, grid, 1).min(axis=1)
    high = np.where(counted, grid, -1).max(axis=1)
    centres = boxes[:, :2] + (((low + high) / 2)[:, None] @ axes)[:, 0]
    sizes = np.maximum(boxes[:, 2:4] * (high - low), 1.0)
    return np.column_stack([centres, sizes, boxes[:, 4]]), share


def _halvings(path: Path) -> list[Pixels]:
    levels = [read_pixels(path)]
    while len(levels) < 5 and min(levels[-1].shape[:2]) > 1:
        half = cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        levels.append(np.asarray(half, dtype=np.uint8))
    return levels


class CropSampler:
    """Draws crops from the sources in the recipe's proportions. Safe to call from any thread."""

    def __init__(self, samples: list[Sample], recipe: Recipe) -> None:
        self._recipe, self._samples = recipe, samples
        # Within a source, an image with many objects is drawn more often, but not in proportion.
        odds = np.sqrt([1 + len(s.boxes) for s in samples])
        for name in {s.source for s in samples}:
            members = np.array([s.source == name for s in samples])
            odds[members] *= recipe.sources[name].weight / odds[members].sum()
        self._odds = odds / odds.sum()
        self._empty = [i for i, s in enumerate(samples) if recipe.sources[s.source].negatives]
        self._counts = np.concatenate([s.classes for s in samples]).sum(axis=0)
        self._pyramids = Kept(_halvings)

    def _scale(self, gsd_m: float, rng: np.random.Generator) -> float:
        """Half the crops are near the target, and half anywhere in the recipe's zoom."""
        low, high = self._recipe.zoom
        low, high = (max(low, 0.65), min(high, 1.6)) if rng.random() < 0.5 else (low, high)
        zoom = np.exp(np.log(low) + rng.random() * np.log(high / low))
        target_gsd_m = self._recipe.card.target_gsd_m
        return float(min(zoom * (gsd_m / target_gsd_m if target_gsd_m else 1), _MAX_ENLARGEMENT))

    def _view(self, sample: Sample, size: Floats, rng: np.random.Generator) -> tuple[Floats, float]:
        """Return the 2 x 3 map from the image to a crop, and the crop's metres a pixel."""
        side = self._recipe.crop
        objects = np.flatnonzero(sample.classes.any(axis=1))
        if len(objects) and rng.random() < 0.62:
            odds = (sample.classes[objects] @ self._counts) ** -0.35  # rare classes more often
            anchor = sample.boxes[rng.choice(objects, p=odds / odds.sum()), :2]
            spot = rng.uniform(0.05, 0.95, 2) * side
        else:
            anchor, spot = rng.uniform(0.1, 0.9, 2) * size, np.full(2, side / 2)
        camera = Camera.from_pose(int(size[0]), int(size[1]), sample.pose)
        gsd_m = 1 / max(float(camera.pixels_per_m(*anchor)), 1.0) if camera else sample.gsd_m
        # Roads often run along the frame's axes, and oblique views are upright.
        is_turned = rng.random() < self._recipe.sources[sample.source].turned
        turn = rng.uniform(-np.pi, np.pi) if is_turned else rng.normal(0, 0.05)
        rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
        # Stretching along the image's own axes keeps an upright label exact.
        stretch = np.exp(rng.normal(0, 0.07, 2)) * (rng.choice([-1, 1]), 1)
        scale = self._scale(gsd_m, rng)
        linear = rotation * stretch * scale
        if sample.oriented and rng.random() < 0.15:
            linear[1] *= rng.uniform(0.6, 1)  # as a tilted camera sees the ground
        return np.column_stack([linear, spot - linear @ anchor]), gsd_m / scale

    def _cut(self, index: int, rng: np.random.Generator) -> tuple[Pixels, Floats, float]:
        """Return a random view of an image, the map to it, and its metres a pixel."""
        pyramid, side = self._pyramids[self._samples[index].path], self._recipe.crop
        size = np.array(pyramid[0].shape[1::-1], dtype=float)
        view, gsd_m = self._view(self._samples[index], size, rng)
        scale = np.sqrt(abs(np.linalg.det(view[:, :2])))
        level = int(np.clip(np.floor(0.25 - np.log2(scale)), 0, len(pyramid) - 1))
        linear = view[:, :2] * 2**level
        # OpenCV counts from pixel centres, and boxes from pixel corners.
        warp = np.column_stack([linear, view[:, 2] + linear.sum(axis=1) / 2 - 0.5])
        warped = cv2.warpAffine(pyramid[level], warp, (side, side), borderValue=(PAD_VALUE,) * 3)
        return np.asarray(warped, dtype=np.uint8), view, gsd_m

    def draw(self, rng: np.random.Generator) -> Crop:
        index = int(rng.choice(len(self._samples), p=self._odds))
        recipe, sample, side = self._recipe, self._samples[index], self._recipe.crop
        pixels, view, gsd_m = self._cut(index, rng)
        whole = from_corners(corners(sample.boxes) @ view[:, :2].T + view[:, 2])
        near = (np.abs(whole[:, :2] - side / 2) < (side + whole[:, 2:3]) / 2).all(axis=1)
        boxes, share = visible_parts(whole[near], side)
        is_clear = (share >= _MIN_VISIBLE_SHARE) & (boxes[:, 2:4].max(axis=1) > recipe.stride)
        classes = sample.classes[near] & is_clear[:, None]

        if self._empty and rng.random() < 0.5:
            scene, ground = pixels, self._cut(rng.choice(self._empty), rng)[0]
            if sample.oriented and rng.random() < 0.2:  # the objects alone, on empty ground
                scene = self._cut(rng.choice(self._empty), rng)[0]
            objects = box_mask(whole[near] * (1, 1, 1.04, 1.08, 1), side)
            pixels = blend(add_clutter(scene, ground, recipe.ruler_m / gsd_m, rng), pixels, objects)
        seen, labelled = (
            share > 0,
            ~recipe.members(*recipe.sources[sample.source].lacks(sample.path)),
        )
        return Crop(vary_light(pixels, rng), boxes[seen], classes[seen], labelled, sample.oriented)
