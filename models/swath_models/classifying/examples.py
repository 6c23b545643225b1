"""Labelled objects as a classifier sees them: a box in an image, and a leaf of the hierarchy."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from swath.classifying.card import ClassifierCard
from swath.classifying.crops import MARGIN
from swath.errors import InputError
from swath.geometry.boxes import Floats, from_corners
from swath.imaging.decode import Pixels
from swath_models.evaluation.vocabulary import Vocabulary
from swath_models.labels.fgvc import BANNER_PX
from swath_models.labels.types import IGNORED, LabelledImage
from swath_models.recipe import ClassifierRecipe

_LEAST_LENGTH_PX = 12
"""A shorter object shows no type."""


class Example(NamedTuple):
    path: Path
    box: Floats
    oriented: bool
    leaf: int
    from_ground: bool
    """As in FGVC-Aircraft: the photograph has a banner and an up, and its box is withheld."""

    def picture(self, pixels: Pixels) -> Pixels:
        return pixels[: max(1, len(pixels) - BANNER_PX)] if self.from_ground else pixels


def with_leaves(recipe: ClassifierRecipe, items: Sequence[LabelledImage]) -> ClassifierRecipe:
    """Fill in a card's leaves from a data set that has a hierarchy of its own."""
    if recipe.card.leaves:
        return recipe
    levels = recipe.card.levels
    if lacking := [item for item in items if not set(levels) <= item.lineage.keys()]:
        raise InputError(
            f"{lacking[0].path} has no label at each of {', '.join(levels)}; "
            "list the leaves in the recipe's card"
        )
    leaves = sorted({tuple(item.lineage[level] for level in levels) for item in items})
    return recipe.model_copy(
        update={"card": recipe.card.model_copy(update={"leaves": tuple(leaves)})}
    )


def examples(
    items: Sequence[LabelledImage], card: ClassifierCard, vocabulary: Vocabulary
) -> list[Example]:
    leaves = {leaf[0].casefold(): number for number, leaf in enumerate(card.leaves)}
    found = []
    for item, labels in ((item, item.labels) for item in items if item.labels):
        names = [item.lineage.get(card.levels[0], name) for name in labels.names]
        for name, box in zip(
            vocabulary.label_names(item, names), from_corners(labels.quads), strict=True
        ):
            if name is None or name == IGNORED or box[2] < _LEAST_LENGTH_PX:
                continue
            if name.casefold() not in leaves:
                raise InputError(
                    f"{item.path}: a label is {name!r}, which is no type of {card.name}"
                )
            leaf = leaves[name.casefold()]
            found.append(Example(item.path, box, labels.oriented, leaf, bool(item.lineage)))
    if not found:
        raise InputError(f"the data set has no labelled objects of {card.name}'s types")
    return found


def whole(pixels: Pixels) -> Floats:
    """Return the box whose crop just holds the whole picture."""
    height, width = pixels.shape[:2]
    return np.array([width / 2, height / 2, width / MARGIN, height / MARGIN, 0])
