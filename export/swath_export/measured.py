"""Cards with what a validation split shows: accuracy, and each class's threshold."""

import logging
from pathlib import Path

from swath.classifying.card import ClassifierCard
from swath.classifying.classifier import Classifier
from swath.detector import Detector
from swath.model.card import Card
from swath_models.evaluation.run import Request, evaluate_classifier, evaluate_detector
from swath_models.evaluation.vocabulary import Vocabulary
from swath_models.recipe import ClassifierRecipe, Recipe

_LEAST_AP50 = 0.5
_LEAST_LABELS = 30
"""A curve of fewer sets no threshold."""
_log = logging.getLogger("swath.export")


def measured_detector(model: Path, data: Path, recipe: Recipe) -> Card:
    with Detector(model) as detector:
        card = detector.card()
        summary, _ = evaluate_detector(Request(data, "val", None, Vocabulary({}, recipe)), detector)
    rows, classes = summary.get("classes", {}) | summary.get("groups", {}), []
    accuracy = {f"AP50 of {name}": row["ap50"] for name, row in rows.items() if row["labels"]}
    for folder, part in summary.get("by", {}).get("folder", {}).items():
        groups = {name: row for name, row in part["groups"].items() if row["labels"]}
        accuracy |= {f"AP50 of {name} on {folder}": row["ap50"] for name, row in groups.items()}
    for item in card.classes:
        row = rows.get(item.name, {"labels": 0})
        if row["labels"] and row["ap50"] < _LEAST_AP50:
            _log.warning("%s has an AP50 under %s; merge it or drop it", item.name, _LEAST_AP50)
        if item.min_score is None and row["labels"] >= _LEAST_LABELS and row["best_score"]:
            item = item.model_copy(update={"min_score": round(row["best_score"], 2)})
        classes.append(item)
    accuracy = {name: round(value, 3) for name, value in accuracy.items()}
    return card.model_copy(update={"accuracy": accuracy, "classes": tuple(classes)})


def measured_classifier(model: Path, data: Path, recipe: ClassifierRecipe) -> ClassifierCard:
    classifier = Classifier(model)
    summary, _ = evaluate_classifier(Request(data, "val", None, Vocabulary({}, recipe)), classifier)
    accuracy = {
        f"class-normalised accuracy of {level}": round(row["accuracy"], 3)
        for level, row in summary["levels"].items()
    }
    return classifier.card.model_copy(update={"accuracy": accuracy})
