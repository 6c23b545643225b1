"""Small images, videos and a stub network."""

import io
import threading

import cv2
import numpy as np
from PIL import Image

from swath.model import layout
from swath.model.file import read_model
from tests.support import oracle


def save(pixels, kind, orientation=None, **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    if orientation:
        options["exif"] = Image.Exif()
        options["exif"][0x0112] = orientation
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def noise(height, width, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), dtype=np.uint8)


def painted(boxes, size=(3840, 2160)):
    """Return a dark frame with each box in red."""
    pixels = np.full((size[1], size[0], 3), 30, np.uint8)
    for box in boxes:
        points = np.array(oracle.polygon(box).exterior.coords[:4]) - 0.5
        cv2.fillConvexPoly(pixels, (points * 16).round().astype(np.int32), (255, 0, 0), shift=4)
    return pixels


def write_video(path, frames, rotation=0, codec="mpeg4", tuning=None, **options):
    import av  # a GPU machine runs its tests without it

    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=10, options=tuning)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.bit_rate = 40_000_000
        if rotation:
            stream.set_display_rotation(rotation)
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())


class RedNetwork:
    """Reports each patch of red in a tile, in the network's layout, and records its batches."""

    description = "red"

    def __init__(self):
        self.classes = len(read_model().card.classes)
        self.batches = []
        self.entered, self.open = threading.Event(), threading.Event()
        self.open.set()
        self.failure = None

    def run(self, batch):
        self.batches.append(batch.copy())
        self.entered.set()
        assert self.open.wait(30)
        if self.failure:
            raise self.failure
        count, height, width, _ = batch.shape
        maps = np.full(
            (count, layout.FIRST_CLASS + self.classes, height // 8, width // 8), -20, np.float32
        )
        for image, own in zip(batch, maps, strict=True):
            red = ((image[..., 0] > 142) & (image[..., 2] < 80)).astype(np.uint8)
            for outline in cv2.findContours(red, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
                (x, y), (w, h), angle = cv2.minAreaRect(outline)
                column, row = int(x // 8), int(y // 8)
                offsets = (x + 0.5) / 8 - column - 0.5, (y + 0.5) / 8 - row - 0.5
                sizes = np.log((w + 0.7) / 32), np.log((h + 0.7) / 32)
                turn = np.cos(np.radians(2 * angle)), np.sin(np.radians(2 * angle))
                own[: layout.FIRST_CLASS + 1, row, column] = 3, *offsets, *sizes, *turn, 3
        return maps
