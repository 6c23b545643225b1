"""Detection in the caller's own process."""

import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from os import PathLike

import numpy as np
from typing_extensions import Unpack

from swath.errors import SwathError
from swath.frames import Answer, Frame, Keywords, Options
from swath.imaging.decode import Image
from swath.model.card import Card
from swath.pipeline.engine import STREAM_WINDOW
from swath.pipeline.start import start_engine
from swath.pose import Pose
from swath.results import Result


class Detector:
    """Loads a model: a file, `thermal` or the default. One detector can serve many threads.

    `device` is `cpu`, `cuda` or a GPU's number, as in `cuda:1`; by default the backend's own.
    A `classifier` adds each detection's type.
    """

    def __init__(
        self,
        model: str | PathLike[str] | None = None,
        backend: str = "auto",
        device: str | None = None,
        classifier: str | PathLike[str] | None = None,
    ) -> None:
        self._engine = start_engine(model, backend, device, classifier=classifier)
        self._close = weakref.finalize(self, self._engine.close)

    @property
    def backend(self) -> str:
        """What runs the network, such as `openvino (CPU, bf16)`."""
        return self._engine.backend.description

    def card(self) -> Card:
        return self._engine.card

    def detect(
        self,
        image: Image,
        pose: Pose | None = None,
        **keywords: Unpack[Keywords],
    ) -> Result:
        """Detect in a file, its content, or an RGB array. The options override the card's."""
        return self._engine.submit(image, pose, Options(**keywords)).result()

    def stream(
        self,
        frames: Iterable[Frame],
        **keywords: Unpack[Keywords],
    ) -> Iterator[Answer]:
        """Answer each frame in order, with several in work at once. A bad one gets an error."""
        options = Options(**keywords)
        window: deque[tuple[Frame, Future[Result]]] = deque()
        source, failure = iter(frames), None
        try:
            while True:
                try:
                    frame = next(source)
                except StopIteration:
                    break
                except Exception as error:  # the frames read so far are still answered
                    failure = error
                    break
                # The source may fill the same array again while this frame is in work.
                image = frame.image.copy() if isinstance(frame.image, np.ndarray) else frame.image
                window.append((frame, self._engine.submit(image, frame.pose, options)))
                while window and (len(window) >= STREAM_WINDOW or window[0][1].done()):
                    yield _answer(*window.popleft())
            while window:
                yield _answer(*window.popleft())
        finally:
            for _, future in window:
                future.cancel()
        if failure:
            raise failure

    def close(self) -> None:
        self._close()

    def __enter__(self) -> "Detector":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _answer(frame: Frame, future: Future[Result]) -> Answer:
    try:
        return Answer(frame, result=future.result())
    except SwathError as error:
        return Answer(frame, error=error)
