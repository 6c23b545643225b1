"""`swath detect` and `swath stream`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from swath.cli import options as flags
from swath.errors import InputError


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
    ignore_tags: flags.IgnoreTags = False,
    model: flags.Model = None,
    classifier: flags.Classifier = None,
    backend: flags.Backend = "auto",
    device: flags.Device = None,
    gsd: flags.Gsd = None,
    score: flags.Score = None,
    classes: flags.Classes = "",
    server: flags.Server = None,
    token_file: flags.TokenFile = None,
    tls: flags.Tls = False,
    ca: flags.Ca = None,
    cert: flags.Cert = None,
    key: flags.Key = None,
    insecure: flags.Insecure = False,
    reconnect: flags.Reconnect = 60,
    as_json: flags.Json = False,
    out: flags.Outputs = None,
    view: flags.View = False,
    view_port: flags.ViewPort = None,
) -> None:
    """Find objects in photos, each by its own pose, and count them once."""
    from swath.cli.run import run
    from swath.sources.files import Photos

    run(context, Photos(inputs, flags.pose_from(context)))


def stream(
    context: typer.Context,
    video: Annotated[
        str,
        typer.Argument(
            metavar="VIDEO", help="A file, rtsp://..., udp://..., camera:0 or a folder."
        ),
    ],
    telemetry: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE",
            help="An .srt, .csv, .tlog or .klv file; for a feed, MAVLink at udp://HOST:PORT.",
            rich_help_panel="Pose",
        ),
    ] = None,
    telemetry_start: Annotated[
        float | None,
        typer.Option(
            metavar="S", help="Where in the log the video starts.", rich_help_panel="Pose"
        ),
    ] = None,
    fps: Annotated[
        float | None, typer.Option(metavar="N", help="At most N frames a second.")
    ] = None,
    start: Annotated[float, typer.Option(metavar="S", help="Begin at this second.")] = 0,
    end: Annotated[
        float, typer.Option(metavar="S", show_default=False, help="Stop at this second.")
    ] = math.inf,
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
    token_file: flags.TokenFile = None,
    tls: flags.Tls = False,
    ca: flags.Ca = None,
    cert: flags.Cert = None,
    key: flags.Key = None,
    insecure: flags.Insecure = False,
    reconnect: flags.Reconnect = 60,
    as_json: flags.Json = False,
    out: flags.Outputs = None,
    view: flags.View = False,
    view_port: flags.ViewPort = None,
) -> None:
    """Find, track and count objects in a video or a live feed."""
    from swath.cli.run import run
    from swath.sources.files import Photos
    from swath.sources.names import is_feed
    from swath.sources.selection import Selection
    from swath.sources.video import Video

    pose, selection = flags.pose_from(context), Selection(fps, start, end)
    arguments = video, pose, telemetry or (), telemetry_start, selection
    if is_feed(video):
        from swath.sources.feed import Feed

        run(context, Feed(*arguments))
    elif Path(video).is_dir():
        if telemetry or selection != Selection():
            raise InputError(
                "a folder's photos have no times for --telemetry, --fps, --start or --end"
            )
        run(context, Photos([video], pose))
    else:
        run(context, Video(*arguments))
