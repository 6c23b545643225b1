"""Cuts and resamples all the tiles of several sheets in one step.

The frame's halvings are stacked into one atlas. Each pixel of a sheet looks up its tile, and from
that its place in the atlas, where one bilinear `grid_sample` reads it. This computes what
`swath.imaging.cut` does.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional

from swath.imaging.cut import MIN_CONTRAST, PAD_VALUE
from swath.planning.plan import Sheet, Tile


def _level(tile: Tile) -> int:
    return math.floor(-math.log2(tile.scale))


class Atlas:
    """The halvings of a frame that a plan needs, one below the other."""

    def __init__(self, frame: Tensor, sheets: Sequence[Sheet]) -> None:
        levels = {_level(tile) for sheet in sheets for tile in sheet}
        sizes = {n: [-(-side // 2**n) for side in frame.shape[:2]] for n in sorted(levels)}
        height, width = sum(size[0] for size in sizes.values()), sizes[min(levels)][1]
        self.pixels = frame.new_zeros((1, 3, height, width), dtype=torch.float32)
        tops, top = [], 0
        image = frame.permute(2, 0, 1).float()
        for level in range(max(levels) + 1):
            image = functional.avg_pool2d(image, 2, ceil_mode=True) if level else image
            tops.append(top)
            if level in levels:
                self.pixels[0, :, top : top + image.shape[1], : image.shape[2]] = image
                top += image.shape[1]
        self.tops = tuple(tops)


@lru_cache(maxsize=16)
def _lookup(
    sheets: tuple[Sheet, ...], tops: tuple[int, ...], size: tuple[int, int], device: torch.device
) -> tuple[Tensor, Tensor]:
    """Return each pixel's tile, 0 for padding, and the tiles' (gain, offset, low, high) in x, y."""
    owners = torch.zeros((len(sheets), sheets[0][0].height, sheets[0][0].width), dtype=torch.uint8)
    rows = [[(0.0, 0.0)] * 4]
    for owner, sheet in zip(owners, sheets, strict=True):
        for tile in sheet:
            width, height = tile.shown
            owner[tile.y : tile.y + height, tile.x : tile.x + width] = len(rows)
            step, shift = 2 ** _level(tile), tops[_level(tile)]
            left, top, right, bottom = (edge / step for edge in tile.rect)
            gain = 1 / (tile.scale * step)
            offset = left - tile.x * gain, shift + top - tile.y * gain
            high = math.ceil(right) - 0.5, shift + math.ceil(bottom) - 0.5
            rows.append([(gain, gain), offset, (left + 0.5, shift + top + 0.5), high])
    table = torch.tensor(rows, dtype=torch.float64) * 2 / torch.tensor(size)
    table[:, 1:] -= 1  # grid_sample counts from -1 to 1
    return owners.to(device), table.float().transpose(0, 1).contiguous().to(device)


def cut_sheets(atlas: Atlas, sheets: tuple[Sheet, ...]) -> Tensor:
    """Return the (sheets, height, width, 3) uint8 pixels of sheets that have one size."""
    source, device = atlas.pixels, atlas.pixels.device
    owners, table = _lookup(sheets, atlas.tops, (source.shape[3], source.shape[2]), device)
    if source.is_cuda:  # another thread may drop them from the cache while this stream reads them
        for shared in (owners, table):
            shared.record_stream(torch.cuda.current_stream())
    count, height, width = owners.shape
    x, y = (torch.arange(side, device=device) + 0.5 for side in (width, height))
    gain, offset, low, high = table
    index = owners.int()
    spots = torch.stack(torch.meshgrid(x, y, indexing="xy"), dim=-1)
    grid = torch.addcmul(offset[index], gain[index], spots).clamp_(low[index], high[index])
    sampled = functional.grid_sample(source, grid.view(1, -1, width, 2), align_corners=False)
    pixels = sampled.round_().to(torch.uint8).view(3, count, height, width).permute(1, 2, 3, 0)
    return torch.where(owners[..., None] > 0, pixels, PAD_VALUE).contiguous()


def is_featureless(sheet_pixels: Tensor, tile: Tile) -> bool:
    width, height = tile.shown
    if min(width, height) < 2:
        return False
    part = sheet_pixels[tile.y : tile.y + height, tile.x : tile.x + width]
    half = functional.avg_pool2d(part.permute(2, 0, 1).float(), 2).round_()
    contrast = functional.max_pool2d(half, 3, 1, 1) + functional.max_pool2d(-half, 3, 1, 1)
    return bool(contrast.max() < MIN_CONTRAST)
