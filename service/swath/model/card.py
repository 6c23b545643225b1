"""A model's card: what the planner, the decoder and the user need to know about it."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from swath.errors import ModelError

METADATA_KEY = "swath.card"
"""The ONNX metadata entry that holds the card as JSON."""

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True)


class ObjectClass(_Part):
    """A class and the size of its typical member."""

    name: str
    length_m: Positive
    width_m: Positive
    height_m: Positive


class InputContract(_Part):
    """The network takes uint8 RGB (batch, height, width, 3), with every dimension dynamic."""

    layout: Literal["uint8-nhwc-rgb"] = "uint8-nhwc-rgb"
    multiple: int = Field(default=32, ge=8, le=128, multiple_of=8)
    """Height and width are multiples of this."""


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
    target_gsd_m: Positive
    """Metres a pixel at which the model works best."""
    min_score: float = Field(gt=0, le=1)
    """The default score threshold."""
    input: InputContract = InputContract()
    output: Literal["swath-dense-1"] = "swath-dense-1"
    """The layout of `swath.model.layout`."""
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


def read_card(metadata: Mapping[str, str]) -> Card:
    """Return the card in a model file's metadata."""
    if METADATA_KEY not in metadata:
        raise ModelError("it has no swath card; only models written by `swath export` can run")
    try:
        return Card.model_validate_json(metadata[METADATA_KEY])
    except ValidationError as error:
        raise ModelError(f"its card is invalid or from a newer swath: {describe(error)}") from error
