"""A model's card: what the planner, the decoder and the user need to know about it."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from swath.errors import InputError, ModelError

METADATA_KEY = "swath.card"
CLASSIFIER_KEY = "swath.classifier"
"""The ONNX metadata entries that hold a detector's or a classifier's card as JSON."""

IOU_THRESHOLD = 0.4

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Side = Annotated[int, Field(ge=128, le=8192)]
Output = Literal["dense", "oriented", "centred", "centred-normalised", "upright", "corners"]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True)


class ObjectClass(_Part):
    """A class and the size of its typical member."""

    name: str
    length_m: Positive
    width_m: Positive
    height_m: Positive
    min_score: float | None = Field(default=None, gt=0, le=1)
    """Its default threshold, in place of the card's."""
    gsd_m: Positive | None = None
    """A coarser GSD than the card's target, at which it keeps its accuracy."""


class InputContract(_Part):
    """The network takes uint8 RGB (batch, height, width, 3)."""

    layout: Literal["uint8-nhwc-rgb"] = "uint8-nhwc-rgb"
    multiple: int = Field(default=32, ge=8, le=128, multiple_of=8)
    """Height and width are multiples of this."""
    size: tuple[Side, Side] | None = None
    """The one width and height that it takes, if they are fixed. Tiles are packed to fill it."""
    batch: int | None = Field(default=None, ge=1)
    """The one batch size that it takes, if that is fixed."""


class Credit(_Part):
    """One source of training data."""

    name: str
    licence: str
    credit: str


class Architecture(_Part):
    """What fine-tuning needs to rebuild the network."""

    backbone: str
    width: int
    learns: tuple[str, ...]


class Provenance(_Part):
    """What the cards of a detector and of a classifier share."""

    format_version: Literal[1] = 1
    name: str
    training_data: tuple[Credit, ...] = ()
    accuracy: dict[str, float] = {}
    """Figures from the validation split, each under what it measures."""
    limits: tuple[str, ...] = ()
    """Where it fails."""


class Card(Provenance):
    """Stored in the model file's metadata."""

    classes: tuple[ObjectClass, ...] = Field(min_length=1)
    target_gsd_m: Positive | None
    """Metres a pixel at which the model works best. Without it, every frame gets a grid."""
    min_score: float = Field(gt=0, le=1)
    """The default score threshold."""
    input: InputContract = InputContract()
    output: Output = "dense"
    """How the output holds a box; see `swath.model.candidates`."""
    max_boxes: int | None = None
    """The most boxes that the network reports for one input, if it has a cap."""
    iou_threshold: float = Field(default=IOU_THRESHOLD, gt=0, lt=1)
    """Of two boxes in one tile that overlap by more, the weaker is suppressed."""
    stride: Literal[4, 8] = 8
    """Input pixels a cell of a dense output."""
    architecture: Architecture | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(item.name for item in self.classes)

    def chosen(self, names: Sequence[str]) -> tuple[ObjectClass, ...]:
        """Return the classes of these names, whatever their case; all of them for no names."""
        by_name = {item.name.casefold(): item for item in self.classes}
        if unknown := [name for name in names if name.casefold() not in by_name]:
            raise InputError(
                f"{self.name} has no class {unknown[0]!r}; its classes are {', '.join(self.labels)}"
            )
        return tuple(by_name[name.casefold()] for name in names) or self.classes

    def at_gsd(self, gsd_m: float | None) -> "Card":
        """Return the card with every class's target at `gsd_m`, if that is given."""
        classes = tuple(item.model_copy(update={"gsd_m": None}) for item in self.classes)
        return (
            self.model_copy(update={"target_gsd_m": gsd_m, "classes": classes}) if gsd_m else self
        )

    def gsd_for(self, names: Sequence[str]) -> float | None:
        """Return the coarsest GSD that suits all of these classes."""
        target = self.target_gsd_m
        return target and min(item.gsd_m or target for item in self.chosen(names))

    def thresholds(self, names: Sequence[str] = (), min_score: float | None = None) -> list[float]:
        """Return each class's least score, which is infinite for one that was not asked for."""
        chosen = self.chosen(names)
        own = [c.min_score or self.min_score if min_score is None else min_score for c in chosen]
        scores = dict(zip(chosen, own, strict=True))
        return [scores.get(item, math.inf) for item in self.classes]


AnyCard = TypeVar("AnyCard", bound=Provenance)


def describe(error: ValidationError) -> str:
    """Put a validation error on one line that names each field."""
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, item["loc"])), item["msg"]]))
        for item in error.errors()
    )


def parse_card(text: str, kind: type[AnyCard]) -> AnyCard:
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        raise ModelError(f"its card is invalid or from a newer swath: {describe(error)}") from error
