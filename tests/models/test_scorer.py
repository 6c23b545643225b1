import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from swath.geometry.boxes import corners
from swath_models.evaluation.found import Found
from swath_models.evaluation.scorer import Scorer
from swath_models.evaluation.summary import summarise
from swath_models.evaluation.vocabulary import Vocabulary
from swath_models.labels.folder import read_dataset
from swath_models.labels.types import Label, LabelledImage, Labels
from swath_models.recipe import read_recipe
from tests.support.commands import swath
from tests.support.datasets import write

A, B, C, D = [(x, 0, 40, 20, 0) for x in (0, 100, 200, 300)]


def scores(labels, found, oriented=True, folder=".", **options):
    """`labels` and `found` are (name, box) pairs; the found come best first."""
    rows = [Label(name, corners(box).ravel(), *rest) for name, box, *rest in labels]
    item = LabelledImage(Path("a.jpg"), Labels.of(rows, oriented=oriented), folder)
    boxes = np.array([box for _, box in found], float).reshape(-1, 5)
    names = np.array([name for name, _ in found], np.str_)
    theirs = Found(corners(boxes), names, np.linspace(0.9, 0.5, len(found)))
    return summarise(Scorer([item], [theirs], Vocabulary(**options)), "all-point")


def test_a_case_worked_by_hand():
    labels = [("car", A), ("car", B), ("car", C), ("ignored", (500, 0, 200, 200, 0))]
    # Found, ignored, a repeat, false, found: precision 1 at a third of the recall, then a half.
    found = [("car", box) for box in (A, (500, 0, 40, 20, 0), A, D, B)]
    summary = scores(labels, found)
    assert summary["map50"] == pytest.approx(0.5)
    assert summary["confusion"] == {"names": ["car", "background"], "counts": [[2, 1], [2, 0]]}
    assert summary["worst"] == [{"image": "a.jpg", "missed": 1, "false": 2}]
    assert scores(labels, [])["map50"] == 0


def test_a_difficult_label_is_neither_missed_nor_false():
    assert (
        scores([("car", A), ("car", B, True), ("car", C, True)], [("car", B), ("car", A)])["map50"]
        == 1
    )


def test_an_upright_label_is_compared_with_the_envelope():
    arguments = [("car", (0, 0, 78, 78, 0))], [("car", (0, 0, 100, 10, 45))]
    assert (scores(*arguments)["map50"], scores(*arguments, oriented=False)["map50"]) == (0, 1)


def test_a_class_map_joins_classes():
    arguments = [("Van", A), ("car", B)], [("car", A), ("car", B)]
    assert scores(*arguments)["map50"] == 0.25
    assert scores(*arguments, renames={"van": "car"})["map50"] == 1


def test_a_class_that_a_source_does_not_label_is_not_false_there():
    arguments = [("car", A)], [("person", B), ("car", A)]
    masked = scores(*arguments, folder="cars-bev", recipe=read_recipe("default"))
    assert [s["classes"]["person"]["false"] for s in (scores(*arguments), masked)] == [1, 0]


@pytest.mark.parametrize("metric", ["voc07", "all-point"])
@pytest.mark.parametrize("task", [1, 2])
def test_the_scores_equal_dotas_own(aerial, tmp_path, task, metric):
    devkit = pytest.importorskip(f"dotadevkit.evaluate.task{task}")
    rng, lines, stems = np.random.default_rng(task), {}, []
    for item in read_dataset(aerial / "dota"):
        quads, names, difficult = item.labels.quads, item.labels.names, item.labels.difficult
        if task == 2:  # its reader wants upright whole pixels, none difficult, and nine or more
            if len(names) < 9:
                continue
            extent = np.hstack([quads.min(axis=1), quads.max(axis=1)]).round()
            quads, difficult = (
                extent[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2),
                difficult & False,
            )
        stems.append(item.path.stem)
        rows = zip(quads.reshape(-1, 8).tolist(), names, difficult.astype(int), strict=True)
        text = "".join(f"{' '.join(map(str, q))} {name} {hard}\n" for q, name, hard in rows)
        write(tmp_path / f"data/labelTxt/{item.path.stem}.txt", text)
        for at in rng.integers(len(names), size=2 * len(names)):
            (x, y), (w, h), angle = cv2.minAreaRect(quads[at].astype(np.float32))
            noisy = np.array([x, y, w, h, angle]) + rng.normal(0, 1, 5) * (2, 2, w / 8, h / 8, 6)
            points = corners(noisy).reshape(4, 2)
            box = points.ravel() if task == 1 else [*points.min(axis=0), *points.max(axis=0)]
            name = names[at] if rng.random() < 0.9 else rng.choice(names)
            line = f"{item.path.stem} {rng.random()} {' '.join(map(str, box))}\n"
            lines.setdefault(name, []).append(line)
    for name, rows in lines.items():
        write(tmp_path / f"results/Task{task}_{name}.txt", "".join(rows))
    write(tmp_path / "images.txt", "\n".join(stems))

    kind = ("oriented", "upright")[task - 1]
    options = "--results", tmp_path / "results", "--task", kind, "--metric", metric, "--json"
    ours = json.loads(swath("eval", tmp_path / "data", *options).stdout)["classes"]
    paths = f"results/Task{task}_{{}}.txt", "data/labelTxt/{}.txt", "images.txt"
    assert 0.2 < ours["small-vehicle"]["ap50"] < 0.9
    for name in (name for name in lines if ours[name]["labels"]):
        for key, iou in {"ap50": 0.5, "ap75": 0.75}.items():
            theirs = devkit.voc_eval(
                *(str(tmp_path / p) for p in paths), name, iou, metric == "voc07"
            )
            assert ours[name][key] == pytest.approx(theirs[2], abs=1e-6)
