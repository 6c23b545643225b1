"""The `swath` command. Each subcommand imports its heavy parts only when it runs."""

import gc
import logging
import os
import signal
import sys

import typer

from swath.cli import demo, detect, evaluate, export, loadtest, plan, serve, train
from swath.cli.terminal import Notices, say
from swath.errors import SwathError

app = typer.Typer(
    help="Oriented object detection for drone frames, at the scale that the pose calls for.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
_PASSED_ON = {"allow_extra_args": True, "ignore_unknown_options": True}
app.command(context_settings=_PASSED_ON, add_help_option=False)(serve.serve)
for command in (detect.detect, detect.stream, plan.plan, loadtest.loadtest, train.train):
    app.command()(command)
app.command("eval")(evaluate.evaluate)
app.command()(export.export)


def main() -> None:
    # These libraries log what swath already reports in its own words.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    notices = logging.getLogger("swath")
    notices.addHandler(Notices())
    notices.setLevel(logging.INFO)
    notices.propagate = False
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that a child server is stopped too
    try:
        app(prog_name="swath")
    except (SwathError, OSError) as error:
        say(f"error: {error}")
        sys.exit(1)
    finally:
        gc.freeze()  # a last collection over Numba's objects would take a fifth of a second
