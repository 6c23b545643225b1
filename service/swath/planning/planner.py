"""Decides whether a pose can be trusted, and plans the frame."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from swath.geometry.camera import Camera
from swath.model.card import Card, InputContract, ObjectClass
from swath.planning.demand import Demand, GridDemand, PoseDemand
from swath.planning.packing import pack
from swath.planning.plan import Plan, Tile
from swath.planning.strips import MAX_TILE_PIXELS, lay_tiles, round_up
from swath.pose import FOR_A_PLAN, Pose

MIN_ALTITUDE_M, MAX_ALTITUDE_M = 10.0, 10_000.0
USUAL_GSD_M = 0.1
_OVERVIEW_RATIO = 8
_OVERVIEW_MIN_PX = 24
"""An overview reports objects from this length in its own pixels; finer tiles see the others."""


def distrust(pose: Pose, camera: Camera | None) -> str | None:
    """Return why the pose cannot set the scale, or `None` if it can."""
    if camera is None:
        missing = [n for n in FOR_A_PLAN if n not in pose.known()]
        return f"the pose lacks {', '.join(missing)}" if pose.known() else "no pose"
    if camera.altitude_m < MIN_ALTITUDE_M:
        return f"altitude_m is under {MIN_ALTITUDE_M:g}, as when it is counted from a roof or cliff"
    if camera.altitude_m > MAX_ALTITUDE_M:
        return f"altitude_m is over {MAX_ALTITUDE_M:g}, too high for a drone"
    if camera.pitch_deg == 0 and camera.roll_deg == 0:
        return "pitch_deg is exactly 0, which a gimbal reports when it has no reading"
    if camera.pixels_per_m([[0], [camera.width]], [0, camera.height]).max() <= 0:
        return "the camera sees no ground at this pitch_deg"
    return None


def _rounded(camera: Camera) -> Camera:
    """Round the pose, so that the frames of a steady flight share one plan."""
    zoom = 2 ** (round(math.log2(camera.hfov_deg) * 64) / 64)
    pitch_step = min(1.0, zoom / 64)
    return replace(
        camera,
        altitude_m=2 ** (round(math.log2(camera.altitude_m) * 16) / 16),
        pitch_deg=round(camera.pitch_deg / pitch_step) * pitch_step,
        roll_deg=round(camera.roll_deg / 2) * 2,
        hfov_deg=min(zoom, 179),
    )


def _largest(card: Card) -> ObjectClass:
    return max(card.classes, key=lambda item: item.length_m)


def _overview(width: int, height: int, finest: float, contract: InputContract) -> Tile | None:
    """Return one coarse look at the whole frame, for objects far larger than the pose says."""
    scale = min(finest / _OVERVIEW_RATIO, math.sqrt(MAX_TILE_PIXELS / (width * height)))
    if contract.size:
        scale = min(scale, contract.size[0] / width, contract.size[1] / height)
    if min(width, height) * scale < _OVERVIEW_MIN_PX:
        return None
    columns, rows = map(int, round_up([width * scale, height * scale], contract.multiple))
    return Tile((0, 0, width, height), scale, columns, rows, min_length_px=_OVERVIEW_MIN_PX / scale)


@lru_cache(maxsize=512)
def _plan(
    width: int, height: int, demand: Demand, contract: InputContract, reason: str | None
) -> Plan:
    tiles = list(lay_tiles(width, height, demand, contract))
    if overview := _overview(width, height, max(tile.scale for tile in tiles), contract):
        tiles.append(overview)
    return Plan(pack(tiles, contract.size), reason)


def plan_frame(width: int, height: int, pose: Pose, card: Card, gsd_m: float | None = None) -> Plan:
    """Choose the tiles of a frame and the scale of each. `gsd_m` overrides the card's target."""
    target_gsd_m = gsd_m or card.target_gsd_m
    camera = Camera.from_pose(width, height, pose)
    reason = distrust(pose, camera)
    demand: Demand = GridDemand(_largest(card).length_m / (target_gsd_m or USUAL_GSD_M))
    if camera and not reason:
        if target_gsd_m:
            demand = PoseDemand(_rounded(camera), target_gsd_m, _largest(card))
        else:
            reason = "the model states no target GSD, which --gsd sets"
    return _plan(width, height, demand, card.input, reason)


def needed_pixels(camera: Camera, card: Card, gsd_m: float | None = None) -> float:
    """Return the pixels that the pose calls for, with no overlap, padding or bound."""
    demand = PoseDemand(camera, gsd_m or card.target_gsd_m or USUAL_GSD_M, _largest(card))
    spots = (np.arange(128) + 0.5) / 128
    scales = demand.ideal_scale(
        camera.pixels_per_m(spots * camera.width, spots[:, None] * camera.height)
    )
    return float(np.mean(scales**2)) * camera.width * camera.height
