"""`swath train` and `swath export`: the only place where the runtime meets the training code."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from swath.cli.terminal import progress, say, show
from swath.errors import InputError, SwathError

_LOG_EVERY = 100


@contextmanager
def _training_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise SwathError(
            f'this command needs {error.name}; in a clone of swath, run: pip install ".[train]"'
        ) from error


def train(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A folder with an index.tsv.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Holds the checkpoint; a stopped run resumes.")
    ] = Path("runs/train"),
    recipe: Annotated[
        Path | None, typer.Option(metavar="FILE", help="In place of the shipped model's recipe.")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="In place of the recipe's.")] = None,
) -> None:
    """Train a detector."""
    with _training_extra():
        from swath_models import train as training
        from swath_models.recipe import DEFAULT_RECIPE, read_recipe

    chosen = read_recipe(recipe or DEFAULT_RECIPE)
    chosen.steps = steps or chosen.steps
    for step, losses in progress(training.train(data, chosen, out), "training", chosen.steps):
        if step % _LOG_EVERY == 0 or step in (1, chosen.steps):
            terms = ", ".join(f"{name} {value:.3f}" for name, value in losses.items())
            say(f"step {step} of {chosen.steps}: loss of {terms}")
    show(f"the checkpoint is {out / training.CHECKPOINT_NAME}")


def export(
    checkpoint: Annotated[Path, typer.Argument(metavar="CHECKPOINT", help="From `swath train`.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, beside the checkpoint.")
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Put the accuracy on its validation split in the card."),
    ] = None,
) -> None:
    """Write a checkpoint as one ONNX file with its card."""
    with _training_extra():
        from swath_export.to_onnx import export_onnx

    out = out or checkpoint.with_suffix(".onnx")
    if out.suffix != ".onnx" or out.resolve() == checkpoint.resolve():
        raise InputError(f"{out}: --out names a new file that ends in .onnx")
    say(f"exporting {checkpoint}{' and scoring it' * bool(data)}")
    card = export_onnx(checkpoint, out, data)
    for name, value in card.accuracy.items():
        show(f"AP50 on {name}: {value:.3f}")
    show(f"wrote {out} ({out.stat().st_size / 1e6:.1f} MB)")
