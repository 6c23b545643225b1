"""`swath eval`."""

import gc
import json
import tempfile
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from swath.cli import options as flags
from swath.cli.extras import needing_extra
from swath.cli.terminal import progress, say, show, show_table
from swath.errors import InputError

if TYPE_CHECKING:
    from swath_models.evaluation.run import Evaluation, Request


def _of_model(
    request: "Request", model: Path | None, backend: str, device: str | None
) -> "Evaluation":
    from swath.classifying.classifier import Classifier, is_classifier
    from swath.detector import Detector
    from swath_models.evaluation import run

    if model and is_classifier(model):
        return run.evaluate_classifier(request, Classifier(model))
    with Detector(model, backend, device) as detector:
        return run.evaluate_detector(request, detector)


def evaluate(
    context: typer.Context,
    data: flags.Data,
    model: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A model, a classifier or a checkpoint; or thermal."),
    ] = None,
    results: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Score saved Task1, Task2 or JSON lines, not a model."),
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="train, val, test or all; by default val.")
    ] = None,
    task: Annotated[
        Literal["auto", "oriented", "upright"], typer.Option(help="auto follows each label file.")
    ] = "auto",
    metric: Annotated[
        Literal["all-point", "voc07"] | None, typer.Option(help="By default all-point.")
    ] = None,
    preset: Annotated[
        Literal["dota"] | None, typer.Option(help="DOTA's crops, merge and VOC07 metric.")
    ] = None,
    renames: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="OLD=NEW,...", help="Rename classes of labels and model."),
    ] = None,
    recipe: Annotated[
        str | None, typer.Option(metavar="NAME", help="Use its class maps, masks and poses.")
    ] = None,
    format_name: flags.Format = None,
    empty: Annotated[
        bool, typer.Option("--empty", help="Images with no labels hold no objects.")
    ] = False,
    no_pose: Annotated[bool, typer.Option("--no-pose", help="Use a full grid.")] = False,
    altitude: flags.Altitude = None,
    pitch: flags.Pitch = None,
    hfov: flags.Hfov = None,
    gsd: flags.Gsd = None,
    classes: flags.Classes = "",
    score: flags.Score = None,
    backend: flags.Backend = "auto",
    device: flags.Device = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the report, JSON and submissions.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Write the figures as JSON.")] = False,
) -> None:
    """Score a model, or saved results, against a data set's labels."""
    gc.set_threshold(200_000)  # reading labels makes many small objects, and no cycles
    from swath.frames import Options

    with needing_extra("eval"):
        from swath_models.evaluation.run import Request, evaluate_results
        from swath_models.evaluation.vocabulary import Vocabulary, parse_map
        from swath_models.recipe import read_recipe

        if out:
            import_module("swath_models.plots")  # its lack is named before the work

    if model and results:
        raise InputError("give --model or --results, not both")
    chosen = read_recipe(recipe) if recipe else None
    with tempfile.TemporaryDirectory() as folder:
        if model and model.suffix == ".pt":
            with needing_extra("train"):
                from swath_export.from_checkpoint import write_unchecked

            say(f"exporting {model}")
            own = write_unchecked(model, model := Path(folder, "model.onnx"))
            chosen = chosen or own
        request = Request(
            data,
            split,
            format_name,
            Vocabulary(parse_map(flags.listed(",".join(renames or ()))), chosen),
            task,
            metric or ("voc07" if preset else "all-point"),
            dota_crops=preset == "dota",
            pose=None if no_pose else flags.pose_from(context),
            options=Options(score, gsd, flags.listed(classes)),
            empty=empty,
            out=out,
            progress=progress,
        )
        summary, tables = (
            evaluate_results(request, results)
            if results
            else _of_model(request, model, backend, device)
        )
    if not (tables or (out and not results)):
        raise InputError(f"{data}: nothing to score; --out writes submissions without labels")
    if as_json:
        print(json.dumps(summary))
    for table in () if as_json else tables:
        show_table(*table)
        show("")
    if "task" in summary:
        say(f"{summary['images']} images, {summary['task']} boxes, {summary['metric']} AP")
    if out:
        say(f"wrote {out}")
