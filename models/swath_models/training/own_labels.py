"""A recipe for a user's own labels, made from the labels themselves."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from swath.errors import InputError
from swath.geometry.boxes import Floats, from_corners
from swath.model.card import Card, ObjectClass
from swath.planning.planner import USUAL_GSD_M
from swath_models.labels.types import IGNORED, LabelledImage
from swath_models.recipe import Recipe


def own_recipe(items: Sequence[LabelledImage], name: str, gsd_m: float | None) -> Recipe:
    """Fine-tune the default model on every class of the labels.

    Images that do not state their GSD are taken to have `gsd_m`. Without it the model gets no
    target, since resampling to a guess could shrink the user's objects out of sight.
    """
    spellings, sizes = dict[str, str](), defaultdict[str, list[Floats]](list)
    for labels in (item.labels for item in items if item.labels):
        metres = from_corners(labels.quads)[:, 2:4] * (
            (gsd_m and labels.gsd_m) or gsd_m or USUAL_GSD_M
        )
        for label, size in zip(labels.names, metres, strict=True):
            if label != IGNORED:
                sizes[spellings.setdefault(label.casefold(), label)].append(size)
    if not sizes:
        raise InputError("the data set has no labelled objects to train on")
    classes = []
    for label in sorted(sizes):
        length_m, width_m = np.median(sizes[label], axis=0).round(3).clip(min=0.001)
        classes.append(
            ObjectClass(name=label, length_m=length_m, width_m=width_m, height_m=width_m)
        )
    longest_px = max(item.length_m for item in classes) / (gsd_m or USUAL_GSD_M)
    return Recipe(
        card=Card(name=name, classes=tuple(classes), target_gsd_m=gsd_m, min_score=0.4),
        start_from="default",
        steps=1000,
        batch=16,
        crop=int(np.clip(longest_px // 16 * 32, 256, 512)),
        zoom=(0.5, 2.0),
        learning_rate=0.0005,
    )
