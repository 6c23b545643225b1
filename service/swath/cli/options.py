"""The flags that several commands share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import swath
from swath.errors import InputError
from swath.pose import Pose

if TYPE_CHECKING:
    from swath.client.connection import Credentials


def _pose_flag(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Pose")


Altitude = Annotated[float | None, _pose_flag("M", "Metres above the ground.")]
Pitch = Annotated[float | None, _pose_flag("DEG", "0 at the horizon, -90 straight down.")]
Roll = Annotated[float | None, _pose_flag("DEG", "Positive with the right side down.")]
Yaw = Annotated[float | None, _pose_flag("DEG", "Clockwise from north.")]
Hfov = Annotated[float | None, _pose_flag("DEG", "Horizontal field of view.")]
Lat = Annotated[float | None, _pose_flag("DEG", "The camera's latitude.")]
Lon = Annotated[float | None, _pose_flag("DEG", "The camera's longitude.")]

Model = Annotated[
    Path | None, typer.Option(metavar="FILE", help="An ONNX model, or thermal, or default.")
]
Classifier = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A second stage that names each box's type.")
]
Classes = Annotated[
    str, typer.Option(metavar="A,B,...", help="Only these classes, which may allow a coarser plan.")
]
Backend = Annotated[
    str, typer.Option(metavar="NAME", help="auto, tensorrt, onnxruntime, torch or openvino.")
]
Device = Annotated[
    str | None, typer.Option(metavar="NAME", help="cpu, cuda, or a GPU by number: cuda:1.")
]
Gsd = Annotated[
    float | None, typer.Option(metavar="M", help="Target metres a pixel, in place of the card's.")
]
Score = Annotated[
    float | None, typer.Option(metavar="MIN", help="Least score reported, in place of the card's.")
]
Server = Annotated[
    str | None, typer.Option(metavar="HOST:PORT", help="Use this server.", rich_help_panel="Server")
]


def _server_flag(text: str, metavar: str | None = "FILE", *names: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel="Server", **more)


TokenFile = Annotated[
    Path | None, _server_flag("Holds its token; or set SWATH_TOKEN.", envvar="SWATH_TOKEN_FILE")
]
Tls = Annotated[bool, _server_flag("It has TLS, from a public authority.", None, "--tls")]
Ca = Annotated[Path | None, _server_flag("It has TLS, signed by this certificate.")]
Cert = Annotated[Path | None, _server_flag("This client's certificate.")]
Key = Annotated[Path | None, _server_flag("Its key.")]
Insecure = Annotated[bool, _server_flag("Send the token even without TLS.", None, "--insecure")]
Reconnect = Annotated[float, _server_flag("How long to wait for it after a break.", "S", min=0)]
Json = Annotated[bool, typer.Option("--json", help="Write JSON, one line a frame.")]
Outputs = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="PATH",
        help="Write .jsonl, .csv, .geojson, .kml, .mp4 or .jpg; labels as .dota or .yolo; or "
        "annotated images into a folder. Repeat it for several.",
    ),
]
View = Annotated[bool, typer.Option("--view", help="Serve a live page on this machine.")]
ViewPort = Annotated[
    int | None, typer.Option(metavar="PORT", min=0, max=65535, help="By default a free one.")
]
IgnoreTags = Annotated[
    bool, typer.Option("--ignore-tags", help="Take no pose from photos.", rich_help_panel="Pose")
]
Data = Annotated[Path, typer.Argument(metavar="DATA", help="A folder of images and labels.")]
Format = Annotated[
    str | None, typer.Option("--format", metavar="NAME", help="The labels', where that is open.")
]

POSE_FLAGS = {
    "altitude": "altitude_m",
    "pitch": "pitch_deg",
    "roll": "roll_deg",
    "yaw": "yaw_deg",
    "hfov": "hfov_deg",
    "lat": "lat",
    "lon": "lon",
}


def listed(text: str) -> tuple[str, ...]:
    """Split a flag's value at its commas."""
    return tuple(filter(None, map(str.strip, text.split(","))))


def credentials_from(context: typer.Context) -> "Credentials":
    """Return what a command's flags give for its `--server`."""
    given = {n: context.params[n] for n in ("token_file", "tls", "ca", "cert", "key", "insecure")}
    return swath.Credentials(os.environ.get("SWATH_TOKEN") or None, **given)


def check_place(context: typer.Context) -> None:
    """Refuse flags that choose a model, when it is a server's to choose."""
    flags = context.params
    is_chosen = (
        flags["model"] or flags["classifier"] or flags["device"] or flags["backend"] != "auto"
    )
    if flags["server"] and is_chosen:
        raise InputError(
            "with --server, give --model, --classifier, --backend and --device to `swath serve`"
        )


def pose_from(context: typer.Context) -> Pose:
    """Return the pose that a command's flags give."""
    return Pose(**{field: context.params.get(flag) for flag, field in POSE_FLAGS.items()})
