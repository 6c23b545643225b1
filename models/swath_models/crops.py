"""Random training crops: any angle, a wide range of scales, and varied light."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from swath.errors import InputError
from swath.geometry.boxes import Floats, corners, from_corners
from swath.imaging.cut import PAD_VALUE
from swath.imaging.decode import Pixels, read_pixels
from swath_models.clutter import add_clutter, blend, box_mask
from swath_models.dataset import IGNORE_ID, Sample
from swath_models.recipe import Recipe

_MAX_ENLARGEMENT = 3.0
_MIN_VISIBLE_SHARE = 0.3
_MIN_LENGTH_PX = 9.0
_UNIT_GRID = np.stack(np.meshgrid(np.linspace(-0.5, 0.5, 33), np.linspace(-0.5, 0.5, 9)), -1)


@dataclass(frozen=True)
class Crop:
    pixels: Pixels
    boxes: Floats
    class_ids: NDArray[np.int64]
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


def _vary_light(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    saturation = 0.0 if rng.random() < 0.05 else rng.uniform(0.5, 1.5)
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    if rng.random() < 0.3:
        mix = mix[rng.permutation(3)]  # a vehicle may have any colour
    image = cv2.transform(pixels, mix * rng.uniform(0.9, 1.1, (3, 1)))
    levels = np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.3))
    levels = (levels - 0.45) * np.exp(rng.normal(0, 0.25)) + rng.normal(0.45, 0.09)
    image = cv2.LUT(image, (levels.clip(0, 1) * 255).astype(np.uint8))
    blur = rng.random()
    if blur < 0.15:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.2))
    elif blur < 0.4:
        image = cv2.addWeighted(image, 1.8, cv2.GaussianBlur(image, (0, 0), 1.2), -0.8, 0)
    if rng.random() < 0.15:
        noise = rng.standard_normal((*image.shape[:2], 1), np.float32) * rng.uniform(2, 8)
        image = (image + noise).clip(0, 255)
    return np.asarray(image, dtype=np.uint8)


class CropSampler:
    """Draws crops from the sources in the recipe's proportions."""

    def __init__(self, samples: list[Sample], recipe: Recipe) -> None:
        if recipe.card.target_gsd_m is None:
            raise InputError("the recipe's card needs a target_gsd_m")
        self._recipe, self._target_gsd_m = recipe, recipe.card.target_gsd_m
        weights = {name: s.weight for name, s in recipe.sources.items() if s.weight}
        if not weights:
            raise InputError("the recipe gives no source a weight, so there is nothing to train on")
        self._samples = [s for s in samples if s.source in weights]
        if missing := sorted(set(weights) - {s.source for s in self._samples}):
            raise InputError(f"the data set has no training images from {', '.join(missing)}")
        # Within a source, an image with many objects is drawn more often, but not in proportion.
        odds = np.sqrt([1 + len(s.boxes) for s in self._samples])
        for name, weight in weights.items():
            members = np.array([s.source == name for s in self._samples])
            odds[members] *= weight / odds[members].sum()
        self._odds = odds / odds.sum()
        self._empty = [i for i, s in enumerate(self._samples) if recipe.sources[s.source].negatives]
        self._pyramids = [self._pyramid(read_pixels(s.path)) for s in self._samples]

    @staticmethod
    def _pyramid(pixels: Pixels) -> list[Pixels]:
        levels = [pixels]
        for _ in range(3):
            half = cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            levels.append(np.asarray(half, dtype=np.uint8))
        return levels

    def _scale(self, sample: Sample, rng: np.random.Generator) -> float:
        """Mostly near the target; the rest covers wrong poses, no pose and the far distance."""
        low, high = (0.65, 1.6) if rng.random() < 0.5 else (0.3, 4.5)
        zoom = np.exp(rng.uniform(np.log(low), np.log(high)))
        return float(min(sample.gsd_m / self._target_gsd_m * zoom, _MAX_ENLARGEMENT))

    def _view(self, sample: Sample, size: Floats, rng: np.random.Generator) -> Floats:
        """Return the 2 x 3 map from the image to a crop."""
        # Roads often run along the frame's axes, and oblique views are upright.
        turn = rng.uniform(-np.pi, np.pi) if rng.random() < 0.7 else rng.normal(0, 0.05)
        rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
        # Stretching along the image's own axes keeps an upright label exact.
        stretch = np.exp(rng.normal(0, 0.07, 2)) * (rng.choice([-1, 1]), 1)
        linear = rotation * stretch * self._scale(sample, rng)
        side = self._recipe.crop
        objects = np.flatnonzero(sample.class_ids != IGNORE_ID)
        if len(objects) and rng.random() < 0.62:
            odds = np.where(sample.class_ids[objects] > 0, 2.0, 1.0)  # the first class is common
            anchor = sample.boxes[rng.choice(objects, p=odds / odds.sum()), :2]
            spot = rng.uniform(0.05, 0.95, 2) * side
        else:
            anchor, spot = rng.uniform(0.1, 0.9, 2) * size, np.full(2, side / 2)
        return np.column_stack([linear, spot - linear @ anchor])

    def _cut(self, index: int, rng: np.random.Generator) -> tuple[Pixels, Floats, float]:
        """Return a random view of an image, the map to it, and its scale."""
        pyramid, side = self._pyramids[index], self._recipe.crop
        view = self._view(self._samples[index], np.array(pyramid[0].shape[1::-1], dtype=float), rng)
        scale = np.sqrt(abs(np.linalg.det(view[:, :2])))
        level = int(np.clip(np.floor(0.25 - np.log2(scale)), 0, len(pyramid) - 1))
        linear = view[:, :2] * 2**level
        # OpenCV counts from pixel centres, and boxes from pixel corners.
        warp = np.column_stack([linear, view[:, 2] + linear.sum(axis=1) / 2 - 0.5])
        warped = cv2.warpAffine(pyramid[level], warp, (side, side), borderValue=(PAD_VALUE,) * 3)
        return np.asarray(warped, dtype=np.uint8), view, scale

    def draw(self, rng: np.random.Generator) -> Crop:
        index = int(rng.choice(len(self._samples), p=self._odds))
        sample, side = self._samples[index], self._recipe.crop
        pixels, view, scale = self._cut(index, rng)
        whole = from_corners(corners(sample.boxes) @ view[:, :2].T + view[:, 2])
        near = (np.abs(whole[:, :2] - side / 2) < (side + whole[:, 2:3]) / 2).all(axis=1)
        boxes, share = visible_parts(whole[near], side)
        unclear = (share < _MIN_VISIBLE_SHARE) | (boxes[:, 2:4].max(axis=1) < _MIN_LENGTH_PX)
        class_ids = np.where(unclear, IGNORE_ID, sample.class_ids[near])

        if self._empty and rng.random() < 0.5:
            ground, other_ground = (self._cut(i, rng)[0] for i in rng.choice(self._empty, 2))
            scene = other_ground if sample.oriented and rng.random() < 0.2 else pixels
            car_px = self._recipe.card.classes[0].length_m / sample.gsd_m * scale
            objects = box_mask(whole[near] * (1, 1, 1.04, 1.08, 1), side)
            pixels = blend(add_clutter(scene, ground, car_px, rng), pixels, objects)
        seen = share > 0
        return Crop(_vary_light(pixels, rng), boxes[seen], class_ids[seen], sample.oriented)
