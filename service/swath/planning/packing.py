"""Places tiles on sheets, the inputs of the network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from swath.planning.plan import Tile

GUTTER_PX = 16
"""Padding between tiles, so that no object seems to run from one into the next."""


@dataclass
class _Shelf:
    sheet: int
    top: int
    height: int
    free_x: int = 0


def pack(tiles: Sequence[Tile], size: tuple[int, int] | None) -> tuple[Tile, ...]:
    """Give each tile a sheet of its own or, if sheets have a fixed `size`, fill them in shelves."""
    if size is None:
        return tuple(replace(tile, sheet=number) for number, tile in enumerate(tiles))
    shelves: list[_Shelf] = []
    free_y: list[int] = []
    placed = []
    # Sky comes last, so that whole sheets of it can be skipped.
    for tile in sorted(tiles, key=lambda tile: (tile.sky, -tile.shown[1])):
        width, height = tile.shown
        shelf = next(
            (s for s in shelves if height <= s.height and s.free_x + width <= size[0]), None
        )
        if shelf is None:
            sheet = next((n for n, y in enumerate(free_y) if y + height <= size[1]), len(free_y))
            free_y += [0] * (sheet == len(free_y))
            shelves.append(shelf := _Shelf(sheet, free_y[sheet], height))
            free_y[sheet] += height + GUTTER_PX
        sized = replace(tile, width=size[0], height=size[1])
        placed.append(replace(sized, sheet=shelf.sheet, x=shelf.free_x, y=shelf.top))
        shelf.free_x += width + GUTTER_PX
    return tuple(placed)
