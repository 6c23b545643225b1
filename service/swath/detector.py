"""Detection in the caller's own process."""

import weakref
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from itertools import chain
from os import PathLike

import numpy as np
from typing_extensions import Unpack

from swath.errors import SwathError
from swath.frames import Answer, Frame, Keywords, Options, Packet
from swath.imaging.decode import Image
from swath.model.card import Card
from swath.pipeline import ordering
from swath.pipeline.engine import STREAM_WINDOW
from swath.pipeline.start import start_engine
from swath.pipeline.survey import Survey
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
        *,
        live: bool = False,
        **keywords: Unpack[Keywords],
    ) -> Iterator[Answer]:
        """Answer each frame in order, with ids and counts. A bad one gets an error.

        With `live`, the newest frame wins and the others are dropped.
        """
        options, survey = Options(**keywords), Survey(self._engine)

        def submit(frame: Frame) -> Future[Result]:
            return survey.submit(frame.still, frame.pose, options, frame.capture_time_s)

        stills = _stills(frames, live)
        for frame, future in (
            ordering.live(stills, submit)
            if live
            else ordering.lossless(stills, submit, STREAM_WINDOW)
        ):
            try:
                result = survey.follow(future.result(), frame.capture_time_s) if future else None
            except SwathError as error:
                yield Answer(frame, error=error)
            else:
                yield Answer(frame, result)

    def close(self) -> None:
        self._close()

    def __enter__(self) -> "Detector":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _stills(frames: Iterable[Frame], live: bool) -> Iterator[Frame]:
    source = iter(frames)
    for frame in source:
        if isinstance(frame.image, Packet):
            from swath.imaging.packets import decoded

            yield from decoded(chain([frame], source), at_once=live)
        elif isinstance(
            frame.image, np.ndarray
        ):  # the source may fill it again while it is in work
            yield replace(frame, image=frame.image.copy())
        else:
            yield frame
