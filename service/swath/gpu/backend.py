"""The backend of a device: the file's bytes go up once, and only candidate cells come down."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from swath.errors import ModelError
from swath.gpu.cutting import Atlas, cut_sheets, is_featureless
from swath.gpu.device import Device, Step
from swath.gpu.jpeg import JpegDecoder, Refused
from swath.imaging.decode import Picture, Pixels
from swath.model.candidates import Cells, check_output
from swath.model.card import Card
from swath.planning.plan import Sheet

Shape = tuple[int, int, int, int]


class DeviceNetwork(Protocol):
    def bind(self, images: Tensor) -> Step:
        """Return a step that runs on this (batch, height, width, 3) uint8 buffer."""


class DeviceBackend:
    """Runs one size of sheet, in a few batch sizes, each with its own buffer and CUDA graph."""

    def __init__(
        self,
        network: DeviceNetwork,
        device: Device,
        card: Card,
        shapes: Sequence[Shape],
        description: str,
    ) -> None:
        self.card, self.description, self._device = card, description, device
        self.network = network
        self._largest = shapes[-1][0]
        self.batch_pixels = self._largest * shapes[-1][1] * shapes[-1][2]
        self._jpeg = JpegDecoder(device)
        with self._working():
            buffers = [
                torch.zeros(shape, dtype=torch.uint8, device=device.torch) for shape in shapes
            ]
            self._steps = [(images, network.bind(images)) for images in buffers]

    @contextmanager
    def _working(self) -> Iterator[None]:
        try:
            with self._device.working():
                yield
        except torch.OutOfMemoryError as error:
            raise ModelError(f"{self._device.name} is out of memory") from error

    def reduction(self, picture: Picture, finest_scale: float) -> int:
        return 1  # nvJPEG decodes at full size

    def decode(self, picture: Picture, reduction: int, warn: Callable[[str], None]) -> Tensor:
        if isinstance(picture.content, bytes):
            try:
                return self._jpeg.decode(picture.content, picture.orientation)
            except Refused as reason:
                warn(f"decoded on the CPU, not the device: {reason}")
        pixels = picture.decode()
        with self._working():
            return self._device.upload(pixels)

    def sample(self, frame: Tensor, step: int) -> Pixels:
        with self._working():
            return np.asarray(frame[::step, ::step, 1].contiguous().cpu().numpy())

    def cut(
        self, frame: Tensor, reduction: int, sheets: Sequence[Sheet]
    ) -> Iterator[tuple[Tensor, Sheet]]:
        with self._working():
            atlas = Atlas(frame, sheets)
        for start in range(0, len(sheets), self._largest):  # bounds the memory of a large image
            chunk = tuple(sheets[start : start + self._largest])
            with self._working():
                cut = [
                    (pixels, tuple(t for t in sheet if not (t.sky and is_featureless(pixels, t))))
                    for pixels, sheet in zip(cut_sheets(atlas, chunk), chunk, strict=True)
                ]
            yield from cut

    def infer(self, inputs: Sequence[Tensor], least: float) -> list[Cells]:
        count = len(inputs)
        images, step = next(pair for pair in self._steps if len(pair[0]) >= count)
        with self._working():
            torch.stack(list(inputs), out=images[:count])
            outputs = step()
            check_output(self.card, images.shape, outputs.shape)
            flat = outputs[:count].flatten(2)
            where = (~(flat[:, 0] < least)).nonzero()
            values = flat[where[:, 0], :, where[:, 1]].float().cpu().numpy().T
            owners, indices = where.cpu().numpy().T
        bounds = np.searchsorted(owners, range(count + 1))
        return [Cells(indices[a:b], values[:, a:b]) for a, b in pairwise(bounds)]
