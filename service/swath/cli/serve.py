"""`swath serve`."""

import ctypes
import platform
from typing import TYPE_CHECKING, Annotated

import typer

from swath.cli import options as flags
from swath.cli.terminal import say, show
from swath.rpc.address import DEFAULT_ADDRESS

if TYPE_CHECKING:
    from swath.pipeline.engine import Engine

_MALLOC_OPTIONS = {-8: 1, -3: 32 << 20, -1: 64 << 20}
"""glibc's M_ARENA_MAX, M_MMAP_THRESHOLD and M_TRIM_THRESHOLD."""


def _announce(address: str, engine: "Engine") -> None:
    show(f"listening on {address}: {engine.card.name} on {engine.backend.description}")
    if not address.startswith(("127.", "[::1]")):
        say("warning: whoever can reach this address can use it; traffic is not encrypted")


def _tune_malloc() -> None:
    """Keep one heap, not one a thread, and reuse a frame's memory instead of mapping it anew."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)


def serve(
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Port 0 takes a free one.")
    ] = DEFAULT_ADDRESS,
    model: flags.Model = None,
    classifier: flags.Classifier = None,
    backend: flags.Backend = "auto",
    device: flags.Device = None,
    gsd: flags.Gsd = None,
    max_message_mb: Annotated[
        int, typer.Option(metavar="MB", min=1, max=2047, help="The largest request, in MiB.")
    ] = 256,
) -> None:
    """Serve detection over gRPC."""
    _tune_malloc()
    import asyncio
    from functools import partial

    from swath.frames import Options
    from swath.pipeline.start import start_engine
    from swath.rpc import server

    load = partial(start_engine, model, backend, device, Options(gsd_m=gsd).gsd_m, classifier)
    asyncio.run(server.serve(listen, load, max_message_mb * 2**20, _announce))
