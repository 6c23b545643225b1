"""JPEG decoding on the device, in batches: nvJPEG, through torchvision."""

import threading
import warnings
from dataclasses import dataclass

import torch
from torch import Tensor

from swath.gpu.device import Device
from swath.imaging.decode import FLIPPED_AXES

_END_OF_IMAGE, _START_OF_SCAN = b"\xff\xd9", b"\xff\xda"


class Refused(Exception):
    """The CPU has to decode this file, or say what is wrong with it."""


@dataclass
class _Request:
    content: Tensor
    outcome: Tensor | str | None = None


class JpegDecoder:
    """Whichever thread finds the decoder free decodes the files of all that are waiting."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._waiting: list[_Request] = []
        self._busy = threading.Lock()
        warnings.filterwarnings("ignore", category=DeprecationWarning, module="torchvision")

    def _decode_all(self, requests: list[_Request]) -> None:
        try:
            from torchvision.io import ImageReadMode, decode_jpeg

            contents = [request.content for request in requests]
            with self._device.working():
                decoded = decode_jpeg(contents, ImageReadMode.RGB, self._device.torch)
            for request, planes in zip(requests, decoded, strict=True):
                request.outcome = planes
        except Exception as error:  # torchvision or its nvJPEG may also be missing or broken
            if len(requests) == 1:
                requests[0].outcome = str(error).partition("\n")[0]
            else:  # one bad file fails the whole call
                for request in requests:
                    self._decode_all([request])

    def decode(self, content: bytes, orientation: int) -> Tensor:
        """Return upright (height, width, 3) RGB pixels, or raise `Refused`.

        A GPU's decoder does not report a file that ends early, so one that may have goes to the
        CPU: if its last scan has no end, or if its last block came out mid-grey for want of data.
        """
        end = content.rfind(_END_OF_IMAGE)
        if end < 0 or content.find(_START_OF_SCAN, end) >= 0:
            raise Refused("it has no end marker")
        request = _Request(torch.frombuffer(bytearray(content), dtype=torch.uint8))
        self._waiting.append(request)
        with self._busy:
            if request.outcome is None:
                self._decode_all([self._waiting.pop(0) for _ in range(len(self._waiting))])
        if not isinstance(request.outcome, Tensor):
            raise Refused(request.outcome)
        with self._device.working():
            pixels = request.outcome.permute(1, 2, 0)
            last = pixels[-1:, -4:]
            if bool((last == 128).all()):
                raise Refused("its last block is blank")
            pixels = pixels.transpose(0, 1) if orientation >= 5 else pixels
            return pixels.flip(FLIPPED_AXES[orientation]) if orientation in FLIPPED_AXES else pixels
