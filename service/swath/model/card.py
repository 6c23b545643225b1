"""A model's card: what the planner, the decoder and the user need to know about it."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from swath.errors import ModelError

METADATA_KEY = "swath.card"
"""The ONNX metadata entry that holds the card as JSON."""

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


class Card(_Part):
    """Stored in the model file's metadata."""

    format_version: Literal[1] = 1
    name: str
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
    training_data: tuple[Credit, ...] = ()
    accuracy: dict[str, float] = {}
    """AP50 on each validation set."""

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(item.name for item in self.classes)


def describe(error: ValidationError) -> str:
    """Put a validation error on one line that names each field."""
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, item["loc"])), item["msg"]]))
        for item in error.errors()
    )


def parse_card(text: str) -> Card:
    try:
        return Card.model_validate_json(text)
    except ValidationError as error:
        raise ModelError(f"its card is invalid or from a newer swath: {describe(error)}") from error
