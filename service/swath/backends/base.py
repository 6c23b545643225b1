"""What a backend provides."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

from swath.imaging.decode import Picture, Pixels
from swath.model.candidates import Cells
from swath.model.card import Card
from swath.planning.plan import Sheet

Held = TypeVar("Held")


class Backend(Protocol[Held]):
    """Holds pixels, as arrays or on a device, from decoding until candidates are picked.

    Any thread may decode and cut; only one at a time infers.
    """

    description: str
    """The runtime, device and precision, such as `openvino (CPU, bf16)`."""
    card: Card
    """The model's card, with the input that this backend wants."""
    batch_pixels: int
    """Sheets of one shape are batched up to this many pixels."""

    def reduction(self, picture: Picture, finest_scale: float) -> int:
        """Return the factor by which to reduce the image while decoding it."""

    def decode(self, picture: Picture, reduction: int, warn: Callable[[str], None]) -> Held:
        """Return the upright (height, width, 3) RGB pixels."""

    def sample(self, frame: Held, step: int) -> Pixels:
        """Return the green of every `step`th pixel, across and down, as an array."""

    def cut(
        self, frame: Held, reduction: int, sheets: Sequence[Sheet]
    ) -> Iterator[tuple[Held, Sheet]]:
        """Yield each sheet's pixels, and its tiles but for featureless sky."""

    def infer(self, inputs: Sequence[Held], least: float) -> list[Cells]:
        """Run sheets of one shape, and pick the cells whose first channel reaches `least`."""
