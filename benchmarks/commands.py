"""Times the commands' start, and `eval`, `train` and `export` beside their floors or peers."""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from dotadevkit.evaluate.task1 import voc_eval
from inputs import NADIR
from measure import SWATH, in_turns_ms, once_ms, run_swath, table
from workload import mixed_frames

import swath
from swath_models.evaluation import run
from swath_models.evaluation.predict import CURVE_MIN_SCORE
from swath_models.labels.folder import read_dataset
from swath_models.training import loop
from swath_models.training.prepare import Request, prepare
from tests.support.commands import flags
from tests.support.datasets import write

VALIDATION_IMAGES, BOXES_A_LABEL = 458, 4
"""DOTA's validation split, and about what a detector reports for it down to a low score."""
BARE_EXPORT = """
import pathlib, sys, torch
from swath_models import checkpoint, network
recipe, _ = checkpoint.load_checkpoint(pathlib.Path(sys.argv[1]))
images, free = torch.zeros(2, 256, 256, 3, dtype=torch.uint8), torch.export.Dim.AUTO
built = network.Network(recipe, pretrained=False).eval()
torch.onnx.export(built, (images,), dynamic_shapes=({0: free, 1: free, 2: free},))
"""


def first_line_s(*arguments):
    start = time.perf_counter()
    command = [*SWATH, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        seconds = time.perf_counter() - start
        process.stdout.read()
    return seconds


def starts(data, folder):
    (frame := folder / "frame.jpg").write_bytes(mixed_frames([data])[1][0])
    for name, arguments, target in (
        ("`swath --help`", ["--help"], "0.3"),
        ("`swath detect`, a 4K JPEG with a pose", ["detect", frame, *flags(NADIR)], "2"),
        ("The same with no pose", ["detect", frame, "--ignore-tags"], "2"),
    ):
        yield name, f"{np.median([first_line_s(*arguments) for _ in range(7)]):.2f}", target


def write_results(data, folder):
    """Repeat the real DOTA labels to the size of its split, and make noisy detections of them."""
    rng, lines, items = np.random.default_rng(0), {}, read_dataset(data / "dota")
    for number in range(VALIDATION_IMAGES):
        labels, stem = items[number % len(items)].labels, f"P{number:04}"
        rows = zip(labels.quads.reshape(-1, 8).tolist(), labels.names, strict=True)
        text = "".join(f"{' '.join(map(str, quad))} {name} 0\n" for quad, name in rows)
        write(folder / f"data/labelTxt/{stem}.txt", text)
        for at in rng.integers(len(labels.names), size=BOXES_A_LABEL * len(labels.names)):
            quad = (labels.quads[at] + rng.normal(0, 3, 2)).ravel()
            line = f"{stem} {rng.random():.6f} {' '.join(f'{v:.1f}' for v in quad)}\n"
            lines.setdefault(labels.names[at], []).append(line)
    for name, rows in lines.items():
        write(folder / f"results/Task1_{name}.txt", "".join(rows))
    write(folder / "images.txt", "\n".join(f"P{n:04}" for n in range(VALIDATION_IMAGES)))
    return list(lines), sum(map(len, lines.values()))


def scoring(data, folder):
    names, count = write_results(data, folder)
    paths = [
        str(folder / p) for p in ("results/Task1_{}.txt", "data/labelTxt/{}.txt", "images.txt")
    ]
    request, scores = run.Request(folder / "data", metric="voc07"), {}

    def ours():
        scores["ours"] = run.evaluate_results(request, folder / "results").summary["map50"]

    def theirs():
        with contextlib.redirect_stdout(None):
            scores["theirs"] = np.mean([voc_eval(*paths, name, 0.5, True)[2] for name in names])

    (our_ms,), their_ms = in_turns_ms(ours), once_ms(theirs)
    assert abs(scores["ours"] - scores["theirs"]) < 1e-3, json.dumps(scores)
    yield f"Scoring {count:,} saved boxes, in Python", our_ms, "`dotadevkit`, AP50 alone", their_ms
    command = "eval", folder / "data", "--results", folder / "results"
    yield (
        "The same as a command, with its start",
        run_swath(*command)[0] * 1000,
        "the same",
        their_ms,
    )


def evaluating(data):
    with swath.Detector() as detector:
        request = run.Request(
            data / "dota", "all", vocabulary=run.Vocabulary({"small-vehicle": "car"})
        )
        frames = [swath.Frame(item.path, item.pose) for item in run.chosen_images(request)]
        times = in_turns_ms(
            lambda: run.evaluate_detector(request, detector),
            lambda: list(detector.stream(frames, min_score=CURVE_MIN_SCORE)),
        )
    return (
        f"`eval` of the model on {len(frames)} DOTA images",
        times[0],
        "detecting alone",
        times[1],
    )


def training(data, folder):
    recipe, task = prepare(Request(data, "default", "default", settings={"steps": "14"}))
    steps = loop.train(task, recipe, folder / "run")
    list(islice(steps, 4))
    step_ms = once_ms(lambda: list(islice(steps, 8))) / 8
    list(steps)
    network = task.network(fresh=False).to(memory_format=torch.channels_last)
    images = torch.randint(256, (recipe.batch, recipe.crop, recipe.crop, 3), dtype=torch.uint8)
    (alone_ms,) = in_turns_ms(lambda: network(images).sum().backward())
    yield (
        f"`train`, a step of {recipe.batch} crops",
        step_ms,
        "the network, there and back",
        alone_ms,
    )
    seconds = run_swath("export", folder / "run/checkpoint.pt", "--out", folder / "model.onnx")[0]
    command = [sys.executable, "-c", BARE_EXPORT, folder / "run/checkpoint.pt"]
    bare_ms = once_ms(lambda: subprocess.run(command, check=True, capture_output=True))
    yield "`export`, with its parity gate", seconds * 1000, "`torch.onnx.export` alone", bare_ms


def rows(data, folder):
    yield from scoring(data, folder)
    yield evaluating(data)
    yield from training(data, folder)


def main(data, folder):
    table(["To its first line", "Seconds", "Target"], starts(data, folder))
    rated = ((*row, f"{row[3] / row[1]:.2f}×") for row in rows(data, folder))
    table(["Job", "ms", "Floor or peer", "Its ms", "swath's rate over its"], rated)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]), Path(name))
