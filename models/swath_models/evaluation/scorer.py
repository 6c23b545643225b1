"""Matches a data set's detections with its labels, class by class."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from swath.errors import InputError
from swath.geometry.boxes import Floats
from swath.merging.index import Ints
from swath_models.evaluation.curve import Curve
from swath_models.evaluation.found import NOTHING, Found, upright_quads
from swath_models.evaluation.matching import Mask, best_labels, outcomes, overlaps
from swath_models.evaluation.vocabulary import Vocabulary
from swath_models.labels.types import IGNORED, LabelledImage, Labels

Task = Literal["auto", "oriented", "upright"]
IOUS = (0.5, 0.75)
BACKGROUND = "background"
_NO_LABELS = Labels.of([], oriented=True)


@dataclass(frozen=True)
class Tally:
    """One class's detections, best first, and its labels."""

    scores: Floats
    images: Ints
    reported: Mask
    """Whether each reaches its threshold."""
    outcomes: dict[float, Floats]
    """By IoU."""
    labels: Ints
    """How many count in each image."""

    def curve(self, images: Mask, iou: float = 0.5, *, reported: bool = False) -> Curve:
        rows = images[self.images] & (self.reported | (not reported))
        return Curve(self.scores[rows], self.outcomes[iou][rows], int(self.labels[images].sum()))


class _Names:
    """A column of names, which are tested once each and not once a box."""

    def __init__(
        self, names: Sequence[str] | NDArray[np.str_], rename: Callable[[str], str]
    ) -> None:
        distinct, self.ids = np.unique(np.array(names, dtype=np.str_), return_inverse=True)
        self.distinct = [rename(name) for name in distinct.tolist()]
        self.as_given: list[str] = distinct.tolist()

    def where(self, test: Callable[[str], object]) -> Mask:
        return np.array([bool(test(name)) for name in self.distinct], dtype=bool)[self.ids]


def _compared(quads: Floats, upright: Mask) -> Floats:
    """VOC and DOTA count an upright box's last row and column as part of it."""
    compared = quads.copy()
    compared[upright] = upright_quads(quads[upright], 0.5)
    return compared


class Scorer:
    """`thresholds` names the model's classes; without them, every labelled class is scored."""

    def __init__(
        self,
        items: Sequence[LabelledImage],
        found: Sequence[Found],
        vocabulary: Vocabulary,
        task: Task = "auto",
        thresholds: Mapping[str, float] | float = 0,
    ) -> None:
        self.items, self.found, self._vocabulary = items, found, vocabulary
        truth = [item.labels or _NO_LABELS for item in items]
        upright = np.array([task == "upright" or not labels.oriented for labels in truth], bool)
        if task == "oriented" and upright.any():
            raise InputError(f"{items[int(upright.argmax())].path}: its labels are not oriented")
        self.task = "upright" if upright.all() else "mixed" if upright.any() else "oriented"
        names = [
            name or BACKGROUND
            for item, labels in zip(items, truth, strict=True)
            for name in vocabulary.label_names(item, labels.names)
        ]
        self._labels = _Names(names, str)
        counts = [len(labels.names) for labels in truth]
        self._label_images = np.repeat(np.arange(len(items)), counts)
        self._difficult = np.concatenate([t.difficult for t in (_NO_LABELS, *truth)])
        quads = np.concatenate([NOTHING.quads, *(labels.quads for labels in truth)])

        every = Found.joined(list(found))
        order = np.argsort(-every.scores, kind="stable")
        every = every.where(order)
        self._images = np.repeat(np.arange(len(items)), [len(f.scores) for f in found])[order]
        self._scores, self._detections = every.scores, _Names(every.names, vocabulary.renamed)
        self._pairs = overlaps(
            _compared(every.quads, upright[self._images]),
            self._images,
            _compared(quads, upright[self._label_images]),
            np.cumsum([0, *counts]),
        )
        in_region = self._labels.where(IGNORED.__eq__)[self._pairs.label] & (
            self._pairs.inside > 0.5
        )
        self._excused = np.isin(np.arange(len(order)), self._pairs.detection[in_region])

        if isinstance(thresholds, Mapping):
            self.thresholds, classes = dict(thresholds), map(vocabulary.renamed, thresholds)
        else:
            self.thresholds = dict.fromkeys(self._detections.as_given, thresholds)
            classes = map(str, [*self._labels.distinct, *self._detections.distinct])
        least = np.array([self.thresholds.get(name, np.inf) for name in self._detections.as_given])
        self._reported = self._scores >= least[self._detections.ids]
        distinct = {name.casefold(): name for name in classes if name not in (IGNORED, BACKGROUND)}
        self.classes = list(distinct.values())
        known = frozenset[str]().union(*map(vocabulary.members, self.classes))
        self.groups = [
            name
            for name in vocabulary.groups
            if name not in self.classes and vocabulary.members(name) <= known
        ]
        self.unscored = Counter(
            name
            for name in names
            if name not in (IGNORED, BACKGROUND) and not vocabulary.members(name) & known
        )
        """Labels of classes that the model lacks."""
        self.tallies = {name: self._tally(name) for name in self.classes + self.groups}

    def _within(self, names: _Names, scored: str) -> Mask:
        members = self._vocabulary.members
        return names.where(lambda name: members(name) and members(name) <= members(scored))

    def _tally(self, scored: str) -> Tally:
        members = self._vocabulary.members
        wanted = members(scored)
        covered = np.array([not wanted <= self._vocabulary.unlabelled(i) for i in self.items], bool)
        eligible = self._labels.where(lambda name: members(name) & wanted)
        # A label that only may be of this class is neither missed nor a false box's fault.
        counted = self._within(self._labels, scored) & ~self._difficult
        rows = self._within(self._detections, scored) & covered[self._images]
        results = {
            iou: outcomes(
                best_labels(self._pairs, len(rows), eligible, iou)[rows],
                ~counted,
                self._excused[rows],
            )
            for iou in IOUS
        }
        labels = np.bincount(self._label_images[counted], minlength=len(self.items)) * covered
        return Tally(self._scores[rows], self._images[rows], self._reported[rows], results, labels)

    def confusion(self) -> NDArray[np.int64]:
        """Count labels (rows) against reported boxes (columns), with background last in both."""
        last = len(self.classes)
        rows, columns = np.full(len(self._difficult), last), np.full(len(self._scores), last)
        excused = self._excused.copy()
        for number, name in enumerate(self.classes):
            rows[self._within(self._labels, name) & ~self._difficult] = number
            columns[own := self._within(self._detections, name)] = number
            wanted = self._vocabulary.members(name)
            open_images = [wanted <= self._vocabulary.unlabelled(item) for item in self.items]
            excused |= own & np.array(open_images, bool)[self._images]
        shown = self._reported & (columns < last)
        objects = self._labels.where(lambda name: name not in (IGNORED, BACKGROUND, *self.unscored))
        best = best_labels(self._pairs, len(shown), objects, 0.5)[shown]
        result = outcomes(best, rows == last, excused[shown])
        matrix = np.zeros((last + 1, last + 1), np.int64)
        np.add.at(matrix, (rows[best[result == 1]], columns[shown][result == 1]), 1)
        np.add.at(matrix, (last, columns[shown][result == 0]), 1)
        matrix[:last, last] = np.bincount(rows, minlength=last + 1)[:last] - matrix[:last].sum(
            axis=1
        )
        return matrix
