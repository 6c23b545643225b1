"""`swath eval`: from a data set and a model, or saved results, to figures and files."""

import json
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from swath.errors import InputError
from swath.frames import Options
from swath.pose import Pose
from swath_models.classifying.examples import examples
from swath_models.evaluation import report
from swath_models.evaluation.curve import Metric
from swath_models.evaluation.found import Found
from swath_models.evaluation.predict import merge_crops, predict, predict_in_crops
from swath_models.evaluation.saved import read_results, write_submission
from swath_models.evaluation.scorer import Scorer, Task
from swath_models.evaluation.summary import summarise
from swath_models.evaluation.vocabulary import Vocabulary
from swath_models.labels.folder import read_dataset
from swath_models.labels.splits import in_split
from swath_models.labels.types import LabelledImage, Labels

if TYPE_CHECKING:
    from swath.classifying.classifier import Classifier
    from swath.detector import Detector

_log = logging.getLogger("swath.eval")


def _quietly(items: Iterable[Any], label: str, total: int | None) -> Iterator[Any]:
    return iter(items)


@dataclass(frozen=True)
class Request:
    data: Path
    split: str | None = None
    format_name: str | None = None
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    task: Task = "auto"
    metric: Metric = "all-point"
    dota_crops: bool = False
    pose: Pose | None = field(default_factory=Pose)
    """Overrides what the data set says. With `None`, the model is told no pose at all."""
    options: Options = field(default_factory=Options)
    empty: bool = False
    """Images that have no labels hold no objects."""
    out: Path | None = None
    progress: Callable[[Iterable[Any], str, int | None], Iterator[Any]] = _quietly


class Evaluation(NamedTuple):
    summary: dict[str, Any]
    tables: list[report.Table]


def chosen_images(request: Request) -> list[LabelledImage]:
    """Return the split's images, with poses completed, less those that a recipe leaves out."""
    items = in_split(read_dataset(request.data, request.format_name), request.split, request.data)
    if recipe := request.vocabulary.recipe:
        pairs = [(item, source) for item in items if (source := recipe.source_of(item.folder))]
        items = [replace(i, pose=i.pose.over(s.pose)) for i, s in pairs if s.scored] or items
    nothing = Labels.of([], oriented=True) if request.empty else None
    flags = request.pose or Pose()
    return [
        replace(item, labels=item.labels or nothing, pose=flags.over(item.pose)) for item in items
    ]


def _finish(
    request: Request,
    summary: dict[str, Any],
    tables: list[report.Table],
    pictures: Iterable[report.Picture],
) -> Evaluation:
    if request.out:
        request.out.mkdir(parents=True, exist_ok=True)
        (request.out / "scores.json").write_text(json.dumps(summary, indent=1))
        title = f"{summary['model']} on {request.data.resolve().name}"
        report.write_report(request.out / "report.html", title, tables, list(pictures))
    return Evaluation(summary, tables)


def _score(
    request: Request,
    items: list[LabelledImage],
    found: list[Found],
    thresholds: dict[str, float] | float,
    facts: dict[str, Any],
) -> Evaluation:
    known = [number for number, item in enumerate(items) if item.labels]
    if len(known) < len(items):
        _log.info(
            "%d images have no labels and are not scored; --empty says that they hold no objects",
            len(items) - len(known),
        )
    if not known:
        return Evaluation(facts | {"images": 0}, [])
    scored, theirs = [items[i] for i in known], [found[i] for i in known]
    scorer = Scorer(scored, theirs, request.vocabulary, request.task, thresholds)
    summary = facts | summarise(scorer, request.metric)
    if scorer.unscored:
        lacking = ", ".join(f"{name} ({count})" for name, count in scorer.unscored.most_common())
        if summary["map50"] is None and not any(g["labels"] for g in summary["groups"].values()):
            raise InputError(
                f"the labels are {lacking}, but the model finds {', '.join(scorer.classes)}; "
                "pair them with --map OLD=NEW"
            )
        _log.info("not scored, since the model has no such class: %s", lacking)
    return _finish(request, summary, report.tables(summary), report.pictures(scorer, summary))


def evaluate_results(request: Request, results: Path) -> Evaluation:
    items = chosen_images(request)
    found, others = read_results(results, items, upright=request.task == "upright")
    if others:
        _log.info("the results also name %d images that are not in the split", others)
    return _score(request, items, found, request.options.min_score or 0, {"model": results.name})


def evaluate_detector(request: Request, detector: "Detector") -> Evaluation:
    items, card, options = chosen_images(request), detector.card(), request.options
    wanted = card.chosen(options.classes)
    told = items
    if not request.pose:
        told, options = [replace(i, pose=Pose()) for i in items], replace(options, ignore_tags=True)
    stream = (
        predict_in_crops(detector, told) if request.dota_crops else predict(detector, told, options)
    )
    start = time.perf_counter()
    found = list(request.progress(stream, "detecting", len(items)))
    ms_an_image = round((time.perf_counter() - start) * 1000 / len(items), 1)
    by_task = {
        task: [merge_crops(each, task) for each in found] if request.dota_crops else found
        for task in ("oriented", "upright")
    }
    for number, results in enumerate(by_task.values(), 1) if request.out else ():
        assert request.out
        write_submission(request.out / f"Task{number}", number, items, results, card.labels)
    least = dict(zip(card.classes, card.thresholds((), options.min_score), strict=True))
    facts = {"model": card.name, "backend": detector.backend, "ms_an_image": ms_an_image}
    found = by_task.get(request.task, by_task["oriented"])
    return _score(request, items, found, {item.name: least[item] for item in wanted}, facts)


def evaluate_classifier(request: Request, classifier: "Classifier") -> Evaluation:
    from swath_models.classifying.scoring import classify, score_types

    card = classifier.card
    objects = examples(chosen_images(request), card, request.vocabulary)
    probabilities = request.progress(classify(classifier, objects), "classifying", len(objects))
    least = request.options.min_score or card.min_score
    figures = score_types(classifier.hierarchy, probabilities, [o.leaf for o in objects], least)
    summary = {"model": card.name} | figures
    return _finish(request, summary, report.type_tables(summary), report.type_pictures(summary))
