"""`swath serve`. Its flags are the fields of `Settings`, which load only when it is run."""

import inspect
import os
from typing import TYPE_CHECKING, Annotated, Any

import typer

from swath.cli.memory import tune_malloc
from swath.cli.terminal import show

if TYPE_CHECKING:
    from swath.pipeline.engine import Engine


def _announce(address: str, engine: "Engine") -> None:
    show(f"listening on {address}: {engine.card.name} on {engine.backend.description}")


def _run(**flags: Any) -> None:
    """Serve detection over gRPC.

    Each flag can also be a variable, as in SWATH_MAX_CALLS, or a key of the --config file.
    """
    tune_malloc()
    import asyncio
    from functools import partial

    from swath.server.logs import start_logging
    from swath.server.settings import read_settings

    given = {name: value for name, value in flags.items() if value is not None}
    read = partial(read_settings, given, dict(os.environ))
    start_logging(settings := read())
    from swath.server.lifecycle import Server

    async def main() -> None:
        await Server(settings, read).run(_announce)

    asyncio.run(main())


def serve(context: typer.Context) -> None:
    """Serve detection over gRPC."""
    from swath.server.settings import Settings

    flags = []
    for name, field in Settings.model_fields.items():
        if field.description:
            shown = str(field.default) if field.default else False
            option = typer.Option(metavar=field.title, help=field.description, show_default=shown)
            kind: Any = Annotated[field.annotation | None, option]  # type: ignore[operator]
            flags.append(
                inspect.Parameter(
                    name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind
                )
            )
    _run.__signature__ = inspect.Signature(flags)  # type: ignore[attr-defined]
    _run.__annotations__ = {flag.name: flag.annotation for flag in flags}
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(_run)
    app(context.args, prog_name=context.command_path)
