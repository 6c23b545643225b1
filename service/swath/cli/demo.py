"""`swath demo`."""

import time
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from swath.cli import options as flags
from swath.cli.terminal import plural, progress, say, show
from swath.pose import Pose

if TYPE_CHECKING:
    from swath.frames import Frame


def _flight(source: Path | None, pose: Pose, count: int) -> tuple[list["Frame"], str]:
    """Return the frames as a ground station would send them, and what they are."""
    import simplejpeg

    from swath.demo.flight import render_flight
    from swath.frames import Frame
    from swath.imaging.decode import SUFFIXES, encoded, read_pixels
    from swath.imaging.packets import decoded
    from swath.sources.video import Video

    if source and source.suffix.lower() in SUFFIXES:
        read_pixels(source)  # a bad file is named before a server is started
        return [Frame(encoded(source), pose)] * count, f"{source.name}, repeated"
    if source:
        raw, kind = (
            islice(decoded(Video(source, pose), at_once=False), count),
            f"the start of {source.name}",
        )
    else:
        raw, kind = islice(render_flight(pose), count), "a rendered flight"
    return [
        replace(frame, image=simplejpeg.encode_jpeg(read_pixels(frame.still), 85, "RGB", "420"))
        for frame in progress(raw, "preparing frames", count)
    ], kind


def demo(
    context: typer.Context,
    source: Annotated[
        Path | None, typer.Argument(metavar="[INPUT]", help="Your own image or video.")
    ] = None,
    altitude: flags.Altitude = None,
    pitch: flags.Pitch = None,
    roll: flags.Roll = None,
    hfov: flags.Hfov = None,
    frames: Annotated[int, typer.Option(min=1, max=300, help="How many to stream.")] = 24,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The picture.")] = Path(
        "swath-demo.jpg"
    ),
) -> None:
    """Start a server, stream a short flight through it, and draw the plan and the boxes."""
    from swath.cli.report import summary
    from swath.client.blocking import Client
    from swath.imaging.decode import read_pixels
    from swath.imaging.draw import (
        check_picture_path,
        draw_detections,
        draw_plan,
        save_picture,
        write_text,
    )
    from swath.server.process import server_process

    check_picture_path(out, source)
    say("reading the input" if source else "rendering a flight; these are not real images")
    flight, kind = _flight(source, flags.pose_from(context), frames)
    say("starting a server")
    with server_process() as server, Client(server.address) as client:
        backend = client.backend
        client.detect(flight[0].still, flight[0].pose)  # the first frame of a shape is slower
        start = time.perf_counter()
        answers = list(progress(client.stream(flight), "streaming", len(flight)))
        rate = len(answers) / (time.perf_counter() - start)
    for answer in answers:
        if answer.error:
            raise answer.error

    result = answers[-1].result
    assert result is not None
    caption = f"{result.width}x{result.height}, {rate:.1f} frames/s over gRPC on {backend}"
    pixels = read_pixels(flight[-1].still).copy()
    draw_plan(pixels, result.plan)
    draw_detections(pixels, result.detections, labels=False)
    write_text(pixels, f"{kind}: {caption}", result.width, result.height, (255, 255, 255), 1.8)
    save_picture(out, pixels)
    show(f"{plural(len(answers), 'frame')} of {kind}: {caption}")
    show(f"last frame: {summary(result)}")
    if result.plan.reason:
        show(f"full grid: {result.plan.reason}; see --altitude, --pitch and --hfov")
    show(f"wrote {out}")
