"""`swath detect` and `swath stream`."""

from pathlib import Path
from typing import Annotated

import typer

from swath.cli import options as flags
from swath.cli.terminal import say


def detect(
    context: typer.Context,
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT...", help="JPEG, PNG or TIFF files, or folders.")
    ],
    altitude: flags.Altitude = None,
    pitch: flags.Pitch = None,
    roll: flags.Roll = None,
    yaw: flags.Yaw = None,
    hfov: flags.Hfov = None,
    lat: flags.Lat = None,
    lon: flags.Lon = None,
    model: flags.Model = None,
    classifier: flags.Classifier = None,
    backend: flags.Backend = "auto",
    device: flags.Device = None,
    gsd: flags.Gsd = None,
    score: flags.Score = None,
    classes: flags.Classes = "",
    server: flags.Server = None,
    as_json: flags.Json = False,
    out: flags.Pictures = None,
) -> None:
    """Find objects in images."""
    from swath.cli.run import Report, run
    from swath.frames import Frame
    from swath.sources.files import list_images

    pose = flags.pose_from(context)
    paths, passed_over = list_images(inputs)
    if passed_over:
        counts = ", ".join(f"{count} {suffix}" for suffix, count in passed_over.most_common())
        say(f"passed over files that are not JPEG, PNG or TIFF: {counts}")
    frames = (Frame(path, pose) for path in paths)
    run(context, frames, len(paths), Report(as_json, out, inputs=paths))


def stream(
    context: typer.Context,
    video: Annotated[str, typer.Argument(metavar="VIDEO", help="A video file.")],
    altitude: flags.Altitude = None,
    pitch: flags.Pitch = None,
    roll: flags.Roll = None,
    yaw: flags.Yaw = None,
    hfov: flags.Hfov = None,
    lat: flags.Lat = None,
    lon: flags.Lon = None,
    model: flags.Model = None,
    classifier: flags.Classifier = None,
    backend: flags.Backend = "auto",
    device: flags.Device = None,
    gsd: flags.Gsd = None,
    score: flags.Score = None,
    classes: flags.Classes = "",
    server: flags.Server = None,
    as_json: flags.Json = False,
    out: flags.Pictures = None,
) -> None:
    """Find objects in every frame of a video."""
    from swath.cli.run import Report, run
    from swath.sources.video import Video

    pose = flags.pose_from(context)
    source = Video(Path(video))
    run(context, source.frames(pose), source.frame_count, Report(as_json, out, [video], video))
