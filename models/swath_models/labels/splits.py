"""Chooses the images of a split."""

import logging
from collections.abc import Sequence
from pathlib import Path

from swath.errors import InputError
from swath_models.labels.types import LabelledImage

_log = logging.getLogger("swath.labels")


def in_split(items: Sequence[LabelledImage], split: str | None, root: Path) -> list[LabelledImage]:
    """Return a split's images; by default those of val, or else of test.

    `all` takes every image. So does the default, or `train`, in a data set that has no splits.
    """
    present = {item.split for item in items}
    if not items:
        raise InputError(f"{root}: no images or labels are in it")
    if split == "all" or (present == {None} and split in (None, "train")):
        return list(items)
    split = split or ("test" if "test" in present and "val" not in present else "val")
    if split not in present:
        names = ", ".join([*sorted(filter(None, present)), "all"])
        raise InputError(f"{root} has no {split} split; it has {names}")
    if loose := [item.path for item in items if item.split is None]:
        _log.info("%d images are in no split, such as %s", len(loose), loose[0])
    return [item for item in items if item.split == split]
