"""The classifier's network, and what the training loop needs to train it."""

from typing import Any

import numpy as np
import timm
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from swath.classifying.crops import level_crop
from swath.imaging.decode import read_pixels
from swath_models.classifying.examples import Example, whole
from swath_models.network import Normalise
from swath_models.recipe import ClassifierRecipe
from swath_models.training.kept import Kept
from swath_models.training.light import vary_light


def classifier_network(recipe: ClassifierRecipe, *, pretrained: bool) -> nn.Module:
    """Maps uint8 RGB crops to a logit for each leaf."""
    leaves = len(recipe.card.leaves)
    return nn.Sequential(
        Normalise(), timm.create_model(recipe.backbone, pretrained, num_classes=leaves)
    )


class ClassificationTask:
    def __init__(self, examples: list[Example], recipe: ClassifierRecipe) -> None:
        self._examples, self._recipe = examples, recipe
        leaves = np.array([example.leaf for example in examples])
        # The score weighs all types alike, so the rare ones are drawn more often.
        self._odds = (np.bincount(leaves)[leaves] ** -0.75).cumsum()
        self._pictures = Kept(lambda path: [read_pixels(path)])

    def network(self, *, fresh: bool) -> nn.Module:
        return classifier_network(self._recipe, pretrained=fresh and self._recipe.pretrained)

    def example(self, rng: np.random.Generator) -> tuple[NDArray[Any], ...]:
        recipe = self._recipe
        example = self._examples[np.searchsorted(self._odds, rng.random() * self._odds[-1])]
        pixels = example.picture(self._pictures[example.path][0])
        box = whole(pixels) if example.from_ground and rng.random() < 0.5 else example.box.copy()
        box[:2] += rng.normal(0, 0.04, 2) * box[2]
        box[2:4] *= np.exp(rng.normal(0, 0.1))
        if example.from_ground:
            box[4] = rng.normal(0, 4)
        else:  # an upright label does not say how its object lies
            box[4] += (
                rng.normal(0, 6) + 180 * rng.integers(2)
                if example.oriented
                else rng.uniform(0, 360)
            )
        crop = level_crop(pixels, box, recipe.crop)
        return vary_light(crop[:, :: rng.choice([-1, 1])].copy(), rng), np.array(example.leaf)

    def losses(self, output: Tensor, *targets: Tensor) -> dict[str, Tensor]:
        return {"type": functional.cross_entropy(output, targets[0], label_smoothing=0.02)}
