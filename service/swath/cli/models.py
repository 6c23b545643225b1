"""`swath train` and `swath export`: the only place where the runtime meets the training code."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from swath.cli import options as flags
from swath.cli.terminal import progress, say, show
from swath.errors import SwathError

_LOG_EVERY = 100


@contextmanager
def _training_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        package = "onnxruntime" if error.name == "onnxruntime" else '".[train]" in a clone of swath'
        raise SwathError(f"this needs {error.name}; run pip install {package}") from error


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
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="A checkpoint or an ONNX file.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An .onnx file, or a TensorRT .engine.")
    ] = None,
    precision: Annotated[str, typer.Option(metavar="NAME", help="fp32, fp16 or int8.")] = "fp32",
    images: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Your images, to calibrate int8 and to check parity on."),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Put the accuracy on its validation split in the card."),
    ] = None,
    device: Annotated[
        str, typer.Option(metavar="NAME", help="Where int8 or an engine is to run: cpu or cuda.")
    ] = "cpu",
    gsd: flags.Gsd = None,
    names: Annotated[
        str, typer.Option(metavar="A,B,...", help="The classes of another project's model.")
    ] = "",
    channels: Annotated[
        Literal["rgb", "bgr"] | None, typer.Option(help="The order that such a model expects.")
    ] = None,
) -> None:
    """Write a model as ONNX with its card, or as an engine, if it agrees with its source."""
    from swath.frames import Options
    from swath.model.foreign import Hints
    from swath_export import export as exporting

    listed = tuple(name.strip() for name in names.split(",") if name.strip())
    hints = Hints(listed, channels == "bgr" if channels else None)
    out = out or source.with_suffix(f".{precision}.onnx" if source.suffix == ".onnx" else ".onnx")
    gsd_m = Options(gsd_m=gsd).gsd_m
    request = exporting.Request(
        source, out, precision, tuple(images or ()), data, device, gsd_m, hints
    )
    say(f"exporting {source}")
    with _training_extra():
        model = exporting.export(request, say)
    for name, value in model.card.accuracy.items():
        show(f"AP50 on {name}: {value:.3f}")
    show(f"wrote {out} ({out.stat().st_size / 1e6:.1f} MB)")
