"""The backend of a CPU: libjpeg-turbo and OpenCV round a network that takes arrays."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import numpy as np

from swath.imaging.cut import cut_sheet
from swath.imaging.decode import Picture, Pixels
from swath.model.candidates import Cells, Maps, check_output, pick_cells
from swath.model.card import Card
from swath.planning.plan import Sheet

_BATCH_PIXELS = 1_200_000
"""A CPU gains nothing from larger batches, which only take more memory."""


class HostNetwork(Protocol):
    description: str

    def run(self, batch: Pixels) -> Maps:
        """Map (batch, height, width, 3) RGB to the output, which is valid until the next call."""


class HostBackend:
    def __init__(self, network: HostNetwork, card: Card) -> None:
        self.network, self.card, self.description = network, card, network.description
        self.batch_pixels = _BATCH_PIXELS
        if card.input.batch and card.input.size:
            self.batch_pixels = card.input.batch * card.input.size[0] * card.input.size[1]

    def reduction(self, picture: Picture, finest_scale: float) -> int:
        return picture.reduction(finest_scale)

    def decode(self, picture: Picture, reduction: int, warn: Callable[[str], None]) -> Pixels:
        return picture.decode(reduction)

    def sample(self, frame: Pixels, step: int) -> Pixels:
        return np.ascontiguousarray(frame[::step, ::step, 1])

    def cut(
        self, frame: Pixels, reduction: int, sheets: Sequence[Sheet]
    ) -> Iterator[tuple[Pixels, Sheet]]:
        return (cut_sheet(frame, reduction, sheet) for sheet in sheets)

    def infer(self, inputs: Sequence[Pixels], least: float) -> list[Cells]:
        size, picked = self.card.input.batch or len(inputs), []
        for start in range(0, len(inputs), size):
            chunk = list(inputs[start : start + size])
            batch = (
                np.stack(chunk + chunk[:1] * (size - len(chunk))) if size > 1 else chunk[0][None]
            )
            outputs = self.network.run(batch)
            check_output(self.card, batch.shape, outputs.shape)
            picked += [pick_cells(output, least) for output in outputs[: len(chunk)]]
        return picked
