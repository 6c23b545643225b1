"""Checkpoints: tensors and plain values only, so that loading one runs no code."""

import pickle
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError

from swath.errors import InputError
from swath.model.card import describe
from swath_models.network import Network
from swath_models.recipe import Recipe

FORMAT_VERSION = 1


def build_network(recipe: Recipe, *, pretrained: bool) -> Network:
    return Network(recipe.backbone, recipe.width, len(recipe.card.classes), pretrained=pretrained)


def save_checkpoint(path: Path, recipe: Recipe, **state: Any) -> None:
    """Write atomically, so that a kill leaves the previous checkpoint whole."""
    partial = path.with_suffix(".partial")
    torch.save(
        {"format_version": FORMAT_VERSION, "recipe": recipe.model_dump_json(), **state}, partial
    )
    partial.replace(path)


def load_checkpoint(path: Path) -> tuple[Recipe, dict[str, Any]]:
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, KeyError, IndexError) as error:
        raise InputError(f"{path}: not a checkpoint written by `swath train`") from error
    if not isinstance(state, dict) or state.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{path}: not a swath checkpoint of format {FORMAT_VERSION}")
    try:
        return Recipe.model_validate_json(state["recipe"]), state
    except ValidationError as error:
        raise InputError(f"{path}: its recipe is invalid: {describe(error)}") from error
