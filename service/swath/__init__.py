"""Pose-aware oriented object detection for drone frames.

Names load on first use, so that a client never imports the network's runtime and `--help` is fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from swath.client.asynchronous import AsyncClient as AsyncClient
    from swath.client.blocking import Client as Client
    from swath.client.connection import Credentials as Credentials
    from swath.detector import Detector as Detector
    from swath.errors import InputError as InputError
    from swath.errors import ServerError as ServerError
    from swath.errors import SwathError as SwathError
    from swath.frames import Answer as Answer
    from swath.frames import Frame as Frame
    from swath.pose import Pose as Pose
    from swath.results import Detections as Detections
    from swath.results import Result as Result
    from swath.sources.feed import Feed as Feed
    from swath.sources.selection import Selection as Selection
    from swath.sources.video import Video as Video

_MODULES = {
    "Answer": "frames",
    "AsyncClient": "client.asynchronous",
    "Client": "client.blocking",
    "Credentials": "client.connection",
    "Detections": "results",
    "Detector": "detector",
    "Feed": "sources.feed",
    "Frame": "frames",
    "InputError": "errors",
    "Pose": "pose",
    "Result": "results",
    "Selection": "sources.selection",
    "ServerError": "errors",
    "SwathError": "errors",
    "Video": "sources.video",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'swath' has no attribute {name!r}")
    return getattr(import_module(f"swath.{_MODULES[name]}"), name)
