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

_M_ARENA_MAX = -8


def _announce(address: str, engine: "Engine") -> None:
    show(f"listening on {address}: {engine.card.name} on {engine.backend.description}")
    if not address.startswith(("127.", "[::1]")):
        say("warning: whoever can reach this address can use it; traffic is not encrypted")


def _share_one_heap() -> None:
    """glibc gives each thread a heap, and each would keep the memory of the frames it freed."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def serve(
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Port 0 takes a free one.")
    ] = DEFAULT_ADDRESS,
    model: flags.Model = None,
    backend: flags.Backend = "auto",
    gsd: flags.Gsd = None,
    max_message_mb: Annotated[
        int, typer.Option(metavar="MB", min=1, max=2047, help="The largest request, in MiB.")
    ] = 256,
) -> None:
    """Serve detection over gRPC."""
    _share_one_heap()
    import asyncio
    from functools import partial

    from swath.frames import Options
    from swath.pipeline.start import start_engine
    from swath.rpc import server

    load = partial(start_engine, model, backend, Options(gsd_m=gsd).gsd_m)
    asyncio.run(server.serve(listen, load, max_message_mb * 2**20, _announce))
