"""`swath train`."""

from pathlib import Path
from typing import Annotated

import typer

from swath.cli import options as flags
from swath.cli.extras import needing_extra
from swath.cli.terminal import progress, say, show

_LOG_EVERY = 100


def train(
    data: flags.Data,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Holds the checkpoint; a stopped run resumes.")
    ] = Path("runs/train"),
    recipe: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="dota, codrone, mar20, another shipped one, or a file."),
    ] = None,
    start_from: Annotated[
        str | None,
        typer.Option("--from", metavar="MODEL", help="Fine-tune default, thermal or an export."),
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="NAME", help="small, medium or large.")
    ] = None,
    gsd: flags.Gsd = None,
    steps: Annotated[int | None, typer.Option(min=1, help="In place of the recipe's.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="In place of the recipe's.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="FIELD=VALUE", help="Replace any field of the recipe."),
    ] = None,
    format_name: flags.Format = None,
) -> None:
    """Train a detector or a classifier. With no recipe, fine-tune the default model."""
    from swath.frames import Options

    with needing_extra("train"):
        from swath_models.checkpoint import CHECKPOINT_NAME
        from swath_models.training import loop
        from swath_models.training.prepare import Request, prepare

    fields = dict(setting.partition("=")[::2] for setting in settings or ())
    fields |= {name: str(v) for name, v in {"steps": steps, "seed": seed}.items() if v is not None}
    gsd_m = Options(gsd_m=gsd).gsd_m
    chosen, task = prepare(Request(data, recipe, start_from, size, gsd_m, format_name, fields))
    run = loop.train(task, chosen, out)
    if not loop.is_first_process():
        list(run)
        return
    for step, losses in progress(run, "training", chosen.steps, lambda report: report[0]):
        if step % _LOG_EVERY == 0 or step in (1, chosen.steps):
            terms = ", ".join(f"{name} {value:.3f}" for name, value in losses.items())
            say(f"step {step} of {chosen.steps}: loss of {terms}")
    show(f"the checkpoint is {out / CHECKPOINT_NAME}")
