"""Labelled images in a recipe's terms: its classes, and each image's scale."""

from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from swath.errors import InputError
from swath.geometry.boxes import Floats, from_corners
from swath.pose import Pose
from swath_models.labels.folder import read_dataset
from swath_models.labels.types import IGNORED, LabelledImage, Labels
from swath_models.recipe import Recipe


@dataclass(frozen=True)
class Sample:
    """One training image and its objects."""

    path: Path
    source: str
    boxes: Floats
    classes: NDArray[np.bool_]
    """(objects, learnt classes): what each object may be. None marked means a region to ignore."""
    oriented: bool
    gsd_m: float
    pose: Pose
    """Where it is complete, it gives the scale in place of `gsd_m`."""


def _sample(item: LabelledImage, labels: Labels, name: str, recipe: Recipe) -> Sample:
    source = recipe.sources[name]
    names = recipe.translate(labels.names, source, item.path)
    keep = [i for i, meaning in enumerate(names) if meaning]
    rows = [recipe.members(names[i] or IGNORED) for i in keep]
    classes = np.array(rows, dtype=bool).reshape(-1, len(recipe.learns))
    boxes = from_corners(labels.quads[keep])
    lengths = boxes[[names[i] == recipe.ruler for i in keep], 2]
    measured = recipe.ruler_m / float(np.median(lengths)) if len(lengths) >= 3 else None
    gsd_m = labels.gsd_m or measured or source.gsd_m or recipe.card.target_gsd_m or 1.0
    pose = item.pose.over(source.pose)
    return Sample(item.path, name, boxes, classes, labels.oriented, gsd_m, pose)


def training_samples(root: Path, items: list[LabelledImage], recipe: Recipe) -> list[Sample]:
    """Return the `items` of the recipe's sources, and the images of its empty folders."""
    pairs = [(recipe.source_name(item.folder), item) for item in items]
    pairs = [(name, item) for name, item in pairs if name and not recipe.sources[name].negatives]
    for name, source in recipe.sources.items():
        if source.negatives and source.weight:
            empty = Labels.of([], oriented=True)
            folder = read_dataset(root / (source.folder or name))
            pairs += [(name, replace(item, labels=empty)) for item in folder]
    samples = [
        _sample(item, item.labels, name, recipe)
        for name, item in pairs
        if name and item.labels and recipe.sources[name].weight
        if not any(fnmatch(item.path.stem, pattern) for pattern in recipe.sources[name].exclude)
    ]
    wanted = {name for name, source in recipe.sources.items() if source.weight}
    if not wanted:
        raise InputError("the recipe gives no source a weight, so there is nothing to train on")
    if missing := sorted(wanted - {sample.source for sample in samples}):
        raise InputError(f"{root}: no labelled training images from {', '.join(missing)}")
    return samples
