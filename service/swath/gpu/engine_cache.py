"""Built TensorRT engines on disk."""

import hashlib
import json
import logging
import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

Loaded = TypeVar("Loaded")

_DIGEST_BYTES = hashlib.sha256().digest_size
_log = logging.getLogger(__name__)


def engine_path(
    graph: bytes, tensorrt_version: str, gpu: str, shapes: Sequence[Sequence[int]]
) -> Path:
    """Return where an engine belongs. The graph's content covers its weights and its precision."""
    facts = json.dumps([hashlib.sha256(graph).hexdigest(), tensorrt_version, gpu, shapes])
    folder = os.environ.get("SWATH_CACHE_DIR") or Path.home() / ".cache" / "swath"
    return Path(folder, f"{hashlib.sha256(facts.encode()).hexdigest()[:32]}.engine")


def _write(path: Path, plan: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(hashlib.sha256(plan).digest() + plan)
        draft.replace(path)


def cached(
    path: Path, build: Callable[[], bytes], load: Callable[[bytes], Loaded | None]
) -> Loaded | None:
    """Load the engine at `path`. One that is missing, corrupt or refused by `load` is rebuilt."""
    if path.is_file():
        content = path.read_bytes()
        digest, plan = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
        if hashlib.sha256(plan).digest() == digest and (loaded := load(plan)) is not None:
            return loaded
        _log.warning("%s is damaged, and is built again", path)
    plan = build()
    try:
        _write(path, plan)
    except OSError as error:
        _log.warning("the engine cannot be kept (%s); SWATH_CACHE_DIR names another folder", error)
    return load(plan)
