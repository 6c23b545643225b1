"""`swath export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from swath.cli import options as flags
from swath.cli.extras import needing_extra
from swath.cli.terminal import say, show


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
        typer.Option(metavar="DIR", help="Set accuracy and thresholds from its val split."),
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

    hints = Hints(flags.listed(names), channels == "bgr" if channels else None)
    out = out or source.with_suffix(f".{precision}.onnx" if source.suffix == ".onnx" else ".onnx")
    gsd_m = Options(gsd_m=gsd).gsd_m
    request = exporting.Request(
        source, out, precision, tuple(images or ()), data, device, gsd_m, hints
    )
    say(f"exporting {source}")
    with needing_extra("train"):
        card = exporting.export(request, say)
    for name, value in card.accuracy.items():
        show(f"{name}: {value:.3f}")
    show(f"wrote {out} ({out.stat().st_size / 1e6:.1f} MB)")
