"""A classifier's card."""

from pydantic import Field, model_validator

from swath.model.card import Provenance


class ClassifierCard(Provenance):
    """The network maps uint8 RGB (batch, side, side, 3) to each leaf's probability."""

    levels: tuple[str, ...] = Field(min_length=1)
    """The deepest first, such as variant, family, manufacturer."""
    leaves: tuple[tuple[str, ...], ...] = ()
    """For each output, its name at each level."""
    side: int = Field(default=128, ge=32, le=1024)
    min_score: float = Field(default=0.7, gt=0, le=1)
    """The probability from which a type counts as confident."""
    applies_to: tuple[str, ...] = ()
    """The detector's classes to classify; by default all."""

    @model_validator(mode="after")
    def _leaves_fill_levels(self) -> "ClassifierCard":
        if short := [leaf for leaf in self.leaves if len(leaf) != len(self.levels)]:
            raise ValueError(f"the leaf {list(short[0])} needs one name for each level")
        return self
