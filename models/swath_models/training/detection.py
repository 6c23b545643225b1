"""What the training loop needs to train a detector."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from swath.model.file import read_model
from swath_models.network import Network
from swath_models.recipe import Recipe
from swath_models.training.crops import CropSampler
from swath_models.training.loss import losses, targets
from swath_models.training.samples import Sample
from swath_models.training.warm_start import warm_start


class DetectionTask:
    def __init__(self, samples: list[Sample], recipe: Recipe) -> None:
        self._recipe, self._sampler = recipe, CropSampler(samples, recipe)

    def network(self, *, fresh: bool) -> Network:
        recipe = self._recipe
        network = Network(recipe, pretrained=fresh and recipe.pretrained and not recipe.start_from)
        if fresh and recipe.start_from:
            rng = np.random.default_rng(recipe.seed)
            images = torch.from_numpy(np.stack([self._sampler.draw(rng).pixels for _ in range(32)]))
            warm_start(network, read_model(recipe.start_from, in_float=True), recipe.learns, images)
        if recipe.start_from:
            network.keep_stem()
        return network

    def example(self, rng: np.random.Generator) -> tuple[NDArray[Any], ...]:
        crop = self._sampler.draw(rng)
        return crop.pixels, targets(crop, self._recipe.stride), crop.labelled

    def losses(self, output: Tensor, *targets: Tensor) -> dict[str, Tensor]:
        return losses(output, targets[0], targets[1], self._recipe.stride)
