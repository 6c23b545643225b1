"""What a backend provides."""

from typing import Protocol

from swath.imaging.decode import Pixels
from swath.model.candidates import Maps

CPU_BATCH_PIXELS = 1_200_000
"""A CPU gains nothing from batches larger than this, which only take more memory."""


class Backend(Protocol):
    """Runs the network. Only one thread calls it at a time."""

    description: str
    """The runtime, device and precision, such as `openvino (CPU, bf16)`."""
    batch_pixels: int
    """Tiles of one shape are batched up to this many pixels."""

    def run(self, batch: Pixels) -> Maps:
        """Map (batch, height, width, 3) RGB to the output, which is valid until the next call."""
