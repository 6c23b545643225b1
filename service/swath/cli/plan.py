"""`swath plan`."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from swath.cli import options as flags
from swath.cli.terminal import plural, say, show
from swath.errors import InputError

if TYPE_CHECKING:
    from swath.planning.plan import Plan


def _parse_size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d{1,9})[x\N{MULTIPLICATION SIGN}](\d{1,9})", text.lower())):
        raise InputError(f"--size must be WIDTHxHEIGHT, such as 3840x2160, not {text!r}")
    return int(match[1]), int(match[2])


def _print_plan(chosen: "Plan", grid: "Plan", needed: float | None) -> None:
    show(f"{'left':>6}{'top':>7}{'right':>7}{'bottom':>7}{'scale':>7}  network input")
    for tile in chosen.tiles:
        left, top, right, bottom = tile.rect
        note = "  overview" * tile.overview + "  sky, skipped if featureless" * tile.sky
        size = f"{tile.width}x{tile.height}"
        show(f"{left:6}{top:7}{right:7}{bottom:7}{tile.scale:7.3f}  {size}{note}")
    show(f"{chosen.mode} plan: {plural(len(chosen.tiles), 'tile')}, {chosen.pixels / 1e6:.2f} MP")
    if needed is None:
        show(f"no saving, because: {chosen.reason}")
    else:
        show(
            f"saving: {1 - chosen.pixels / grid.pixels:.0%} of a full grid's "
            f"{grid.pixels / 1e6:.2f} MP; before overlap the pose needs {needed / 1e6:.2f} MP"
        )


def plan(
    context: typer.Context,
    image: Annotated[
        Path | None,
        typer.Argument(metavar="[IMAGE]", help="Gives the size, its pose and the background."),
    ] = None,
    size: Annotated[str, typer.Option(metavar="WxH", help="Used without an image.")] = "3840x2160",
    altitude: flags.Altitude = None,
    pitch: flags.Pitch = None,
    roll: flags.Roll = None,
    hfov: flags.Hfov = None,
    model: flags.Model = None,
    gsd: flags.Gsd = None,
    classes: flags.Classes = "",
    as_json: Annotated[bool, typer.Option("--json", help="Write the plan as JSON.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the plan here.")] = None,
) -> None:
    """Show the tiles that a pose calls for, and what they save."""
    import numpy as np

    from swath.frames import Options
    from swath.geometry.camera import Camera
    from swath.imaging.decode import check_size, named, open_image
    from swath.imaging.draw import check_picture_path, draw_plan, save_picture
    from swath.model.file import read_model
    from swath.planning.planner import needed_pixels, plan_frame
    from swath.pose import Pose

    pose, gsd_m = flags.pose_from(context), Options(gsd_m=gsd).gsd_m
    if out:
        check_picture_path(out, image)
    try:
        picture = open_image(image) if image else None
        pixels, pose = (picture.decode(), pose.over(picture.pose)) if picture else (None, pose)
    except InputError as error:
        raise named(error, image) from error
    width, height = _parse_size(size) if pixels is None else pixels.shape[1::-1]
    check_size(width, height)
    card = read_model(model).card
    gsd_m = gsd_m or card.gsd_for(flags.listed(classes))
    chosen, grid = (plan_frame(width, height, p, card, gsd_m) for p in (pose, Pose()))
    camera = None if chosen.reason else Camera.from_pose(width, height, pose)
    if as_json:
        details = {"grid_pixels": grid.pixels, "tiles": [asdict(tile) for tile in chosen.tiles]}
        print(json.dumps({"width": width, "height": height, "plan": chosen.to_dict(), **details}))
    else:
        _print_plan(chosen, grid, needed_pixels(camera, card, gsd_m) if camera else None)
    if out:
        canvas = np.full((height, width, 3), 70, np.uint8) if pixels is None else pixels.copy()
        draw_plan(canvas, chosen)
        save_picture(out, canvas)
        say(f"wrote {out}")
