"""A recipe: the network, the schedule, and what each source of data contributes."""

from pathlib import Path

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from swath.errors import InputError
from swath.model.card import Card, Credit, Positive, describe

DEFAULT_RECIPE = Path(__file__).parent / "recipes" / "vehicles.yaml"

ANY = "any"
"""A label that is one of the model's classes, without saying which."""
IGNORE = "ignore"
"""A label or region that counts as neither an object nor background."""


class Source(BaseModel):
    """One top-level folder of the data set."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    classes: dict[str, str] = {}
    """The source's names to the model's, `any` or `ignore`. Other labels are background."""
    gsd_m: Positive = 0.1
    """Metres a pixel of the images that hold too few cars to measure it from."""
    weight: float = Field(default=0, ge=0)
    """Relative share of the training crops; 0 for a source that is only scored."""
    negatives: bool = False
    """Every image in the folder is empty, and needs no entry in the index."""
    exclude: list[str] = []
    """Stems of images whose labels are too incomplete to train on."""
    licence: str = "not stated"
    credit: str = ""


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid")

    card: Card
    backbone: str
    pretrained: bool = True
    width: int = Field(gt=0)
    steps: int = Field(gt=0)
    batch: int = Field(gt=1)
    crop: int = Field(gt=0, multiple_of=32)
    learning_rate: Positive
    seed: int = Field(default=0, ge=0)
    sources: dict[str, Source]

    @model_validator(mode="after")
    def _classes_exist(self) -> "Recipe":
        for name, source in self.sources.items():
            if unknown := set(source.classes.values()) - {*self.card.labels, ANY, IGNORE}:
                raise ValueError(f"source {name} maps to {sorted(unknown)}, not in the card")
        return self

    def credits(self) -> tuple[Credit, ...]:
        return tuple(
            Credit(name=name, licence=source.licence, credit=source.credit)
            for name, source in self.sources.items()
            if source.weight
        )


def read_recipe(path: Path) -> Recipe:
    try:
        return Recipe.model_validate(yaml.safe_load(path.read_bytes()))
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path}: {error}") from error
