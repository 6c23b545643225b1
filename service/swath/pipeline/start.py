"""Loads a model and returns an engine that is ready for its first frame."""

import logging
import threading
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np

from swath.backends.choose import load_backend
from swath.errors import ModelError
from swath.frames import Options
from swath.merging.merge import merge
from swath.model.candidates import Candidates
from swath.model.card import Card
from swath.model.file import read_model
from swath.pipeline.engine import Engine
from swath.planning.plan import Tile

if TYPE_CHECKING:
    from swath.classifying.classifier import Classifier


def _load_classifier(path: str | PathLike[str], detector: Card) -> "Classifier":
    from swath.classifying.classifier import Classifier

    classifier = Classifier(path)
    if (wanted := classifier.card.applies_to) and not set(wanted) & set(detector.labels):
        raise ModelError(
            f"{path} classifies {', '.join(wanted)}, which {detector.name} never finds"
        )
    return classifier


def _load_merge() -> None:
    """A blank frame has no boxes, so it would not load the compiled code."""
    one = Candidates(np.array([[16.0, 16, 8, 4, 0]]), np.ones(1), np.zeros(1, np.int64))
    merge([one], [Tile((0, 0, 32, 32), 1.0, 32, 32)], (32, 32))


def start_engine(
    model_path: str | PathLike[str] | None,
    backend_name: str,
    device: str | None = None,
    gsd_m: float | None = None,
    classifier: str | PathLike[str] | None = None,
) -> Engine:
    """Load and warm the model. `gsd_m` replaces the target in its card."""
    model = read_model(model_path)
    second_stage = _load_classifier(classifier, model.card) if classifier else None
    (merging := threading.Thread(target=_load_merge, daemon=True)).start()
    engine = Engine(load_backend(backend_name, model, device), second_stage, gsd_m)
    merging.join(2)
    if merging.is_alive():
        logging.getLogger(__name__).info("compiling the merge, once")
        merging.join()
    try:
        engine.submit(np.zeros((64, 64, 3), np.uint8), None, Options()).result()
    except ModelError as error:
        engine.close()
        raise ModelError(f"{model.path}: {error}") from error
    return engine
