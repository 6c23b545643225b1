"""Detections in files: DOTA's submissions, and the JSON lines of `swath detect`."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PureWindowsPath
from urllib.parse import quote, unquote

import numpy as np

from swath.errors import InputError
from swath.geometry.boxes import Floats, corners
from swath.tables import read_text
from swath_models.evaluation.found import NOTHING, Found, upright_quads
from swath_models.labels.text import split_line
from swath_models.labels.types import LabelledImage, numbers

Entries = Iterator[tuple[str, Found]]
"""Detections by the name of their image."""


def write_submission(
    folder: Path,
    task: int,
    items: Sequence[LabelledImage],
    found: Sequence[Found],
    names: Iterable[str],
) -> None:
    """Write one file a class. Task 1 holds corners; task 2 left, top, right and bottom."""
    lines: dict[str, list[str]] = {name: [] for name in names}
    for item, (quads, labels, scores) in zip(items, found, strict=True):
        points = quads if task == 1 else upright_quads(quads)[:, ::2]
        for name, score, row in zip(labels.tolist(), scores.tolist(), points.tolist(), strict=True):
            text = " ".join(f"{x:.2f} {y:.2f}" for x, y in row)
            lines.setdefault(name, []).append(f"{item.path.stem} {score:.6f} {text}\n")
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob(f"Task{task}_*.txt"):
        stale.unlink()
    for name, rows in lines.items():
        (folder / f"Task{task}_{quote(name, safe=' ')}.txt").write_text("".join(rows), "utf-8")


def _table(lines: list[str], count: int) -> tuple[list[str], Floats]:
    """Return each line's image, and its score and four corners; or raise `ValueError`."""
    lines = list(filter(None, lines))
    if not lines:
        return [], np.empty((0, 9))
    table = np.loadtxt(lines, comments=None, usecols=range(-count, 0), ndmin=2)
    if not (np.abs(table) < 1e9).all() or (count == 5 and (table[:, 3:] < table[:, 1:3]).any()):
        raise ValueError
    # A name may hold spaces. A line with none does not unpack.
    names = [name for name, _ in (line.rsplit(None, count)[::count] for line in lines)]
    return names, table if count == 9 else table[:, [0, 1, 2, 3, 2, 3, 4, 1, 4]]


def _submission(path: Path) -> Entries:
    count = 9 if path.name.lower().startswith("task1") else 5
    lines = [
        " ".join(split_line(line)) if "," in line or ";" in line or '"' in line else line.strip()
        for line in read_text(path).splitlines()
    ]
    try:
        names, table = _table(lines, count)
    except ValueError:
        for number, line in enumerate(lines, 1):
            try:
                _table([line], count)
            except ValueError:
                raise InputError(
                    f"{path}:{number}: expected an image, then {count} numbers"
                ) from None
        raise
    rows = defaultdict[str, list[int]](list)
    for row, name in enumerate(names):
        rows[name].append(row)
    for name, own in rows.items():
        labels, part = np.full(len(own), unquote(path.stem[len("Task1_") :])), table[own]
        yield name, Found(part[:, 1:].reshape(-1, 4, 2), labels, part[:, 0])


def _json_lines(path: Path) -> Entries:
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip():
            continue
        try:
            frame = json.loads(line)
            if "error" in frame:
                raise ValueError(f"that frame failed: {frame['error']}")
            keys, boxes = ("score", "cx", "cy", "w", "h", "angle_deg"), frame["detections"]
            table = np.array([numbers([box[key] for key in keys], 6) for box in boxes]).reshape(
                -1, 6
            )
            labels = np.array([box["label"] for box in boxes], dtype=np.str_)
            name = PureWindowsPath(frame["source"]).stem
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path}:{number}: not a result of swath: {error}") from error
        yield name, Found(corners(table[:, 1:]), labels, table[:, 0])


def _files(results: Path, upright: bool) -> list[Path]:
    files = sorted(results.rglob("*")) if results.is_dir() else [results]
    for ending, start in ((".txt", "task2_"), (".txt", "task1_"), (".jsonl", ""))[not upright :]:
        if chosen := [f for f in files if f.suffix == ending and f.name.lower().startswith(start)]:
            return chosen
    if results.is_file() and results.suffix != ".txt":
        return [results]
    raise InputError(
        f"{results}: no Task1_CLASS.txt or .jsonl files; Task2_CLASS.txt needs --task upright"
    )


def read_results(
    results: Path, items: Sequence[LabelledImage], *, upright: bool
) -> tuple[list[Found], int]:
    """Return each image's detections, and the number of other images that the files name."""
    stems = [item.path.stem for item in items]
    if twice := [stem for stem, count in Counter(stems).items() if count > 1]:
        raise InputError(f"two images are named {twice[0]}, so saved results cannot be told apart")
    parts = defaultdict[str, list[Found]](list)
    for path in _files(results, upright):
        for name, found in (_submission if path.suffix == ".txt" else _json_lines)(path):
            parts[name].append(found)
    if parts and not parts.keys() & set(stems):
        raise InputError(f"{results} names no image of the data set; it has {next(iter(parts))!r}")
    merged = [Found.joined(parts.pop(stem)) if stem in parts else NOTHING for stem in stems]
    return merged, len(parts)
