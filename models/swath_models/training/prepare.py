"""From `swath train`'s arguments to a recipe and its task."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from swath.errors import InputError
from swath.model.file import read_model
from swath_models.classifying.examples import examples, with_leaves
from swath_models.classifying.task import ClassificationTask
from swath_models.evaluation.vocabulary import Vocabulary
from swath_models.labels.folder import read_dataset
from swath_models.labels.splits import in_split
from swath_models.recipe import SIZES, ClassifierRecipe, Recipe, parse_recipe, read_recipe
from swath_models.training.detection import DetectionTask
from swath_models.training.loop import Task
from swath_models.training.own_labels import own_recipe
from swath_models.training.samples import training_samples
from swath_models.training.warm_start import architecture_of

_log = logging.getLogger("swath.train")


@dataclass(frozen=True)
class Request:
    data: Path
    recipe: str | None = None
    start_from: str | None = None
    size: str | None = None
    gsd_m: float | None = None
    format_name: str | None = None
    settings: Mapping[str, str] = field(default_factory=dict)
    """Fields of the recipe to replace, each as YAML."""


def _from_model(name: str, card: dict[str, Any]) -> dict[str, Any]:
    """Return the fields that a model to start from settles. Its data's terms carry over."""
    model = read_model(name, in_float=True)
    built = architecture_of(model)
    card = card | {"training_data": model.card.training_data}
    enlarged = {"enlarge": 2} if model.card.stride == 4 else {}
    return {"backbone": built.backbone, "width": built.width, "card": card} | enlarged


def _adjusted(recipe: Recipe | ClassifierRecipe, request: Request) -> Recipe | ClassifierRecipe:
    fields = recipe.model_dump()
    if request.size not in (None, *SIZES):
        raise InputError(f"--size is one of {', '.join(SIZES)}, not {request.size!r}")
    if isinstance(recipe, ClassifierRecipe):
        if request.start_from or request.gsd_m:
            raise InputError(
                "--from and --gsd are for detectors, and this recipe is a classifier's"
            )
        fields |= {"backbone": SIZES[request.size]["backbone"]} if request.size else {}
    elif request.size and request.start_from:
        raise InputError("a model to start --from has its own size; leave out --size")
    elif request.size:
        fields |= SIZES[request.size] | {"start_from": None}
    elif start := request.start_from or recipe.start_from:
        fields |= _from_model(start, fields["card"]) | {"start_from": start}
    if request.gsd_m:
        fields["card"]["target_gsd_m"] = request.gsd_m
    try:
        fields |= {name: yaml.safe_load(text) for name, text in request.settings.items()}
    except yaml.YAMLError as error:
        raise InputError(f"--set takes FIELD=VALUE, with the value as YAML: {error}") from error
    return parse_recipe(fields, "the recipe")


def prepare(request: Request) -> tuple[Recipe | ClassifierRecipe, Task]:
    recipe = read_recipe(request.recipe) if request.recipe else None
    items = in_split(read_dataset(request.data, request.format_name), "train", request.data)
    if unlabelled := [item for item in items if item.labels is None]:
        _log.info("%d images have no labels, such as %s", len(unlabelled), unlabelled[0].path)
    if absent := [item.path for item in items if not item.path.is_file()]:
        raise InputError(f"{len(absent)} labelled images are missing, such as {absent[0]}")
    if recipe is None and items[0].lineage:
        recipe = read_recipe("fgvc-aircraft")
    recipe = recipe or own_recipe(items, request.data.resolve().name, request.gsd_m)
    recipe = _adjusted(recipe, request)
    if isinstance(recipe, ClassifierRecipe):
        recipe = with_leaves(recipe, items)
        used = [item for item in items if (s := recipe.source_of(item.folder)) and s.weight]
        objects = examples(used, recipe.card, Vocabulary(recipe=recipe))
        _log.info("training on %d objects of %d types", len(objects), len(recipe.card.leaves))
        return recipe, ClassificationTask(objects, recipe)
    samples = training_samples(request.data, items, recipe)
    _log.info("training on %d images, for %s", len(samples), ", ".join(recipe.learns))
    if recipe.card.target_gsd_m is None:
        _log.info("without --gsd, the model works at the images' own scale and ignores the pose")
    return recipe, DetectionTask(samples, recipe)
