"""Checkpoints: tensors and plain values only, so that loading one runs no code."""

import json
from pathlib import Path
from typing import Any

import torch

from swath.errors import InputError
from swath_models.recipe import ClassifierRecipe, Recipe, Schedule, parse_recipe

FORMAT_VERSION = 1
CHECKPOINT_NAME = "checkpoint.pt"


def save_checkpoint(path: Path, recipe: Schedule, **state: Any) -> None:
    """Write atomically, so that a kill leaves the previous checkpoint whole."""
    partial = path.with_suffix(".partial")
    torch.save(
        {"format_version": FORMAT_VERSION, "recipe": recipe.model_dump_json(), **state}, partial
    )
    partial.replace(path)


def load_checkpoint(path: Path) -> tuple[Recipe | ClassifierRecipe, dict[str, Any]]:
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except OSError:
        raise
    except Exception as error:  # what it raises depends on the bytes that it meets
        raise InputError(f"{path}: not a checkpoint written by `swath train`") from error
    if not isinstance(state, dict) or state.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{path}: not a swath checkpoint of format {FORMAT_VERSION}")
    return parse_recipe(json.loads(state["recipe"]), path), state
