"""A tree of types. The network scores its leaves, and each upper type is the sum of its leaves."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from swath.results import Types


class Hierarchy:
    """`leaves` holds each leaf's name at each of the `levels`, the deepest first.

    >>> leaves = [["A318", "A320"], ["A319", "A320"], ["DHC-6", "DHC-6"]]
    >>> rows = np.array([[0.9, 0.1, 0], [0.5, 0.4, 0.1], [0.3, 0.2, 0.5]])
    >>> Hierarchy(["variant", "family"], leaves).decide(rows, 0.7).labels.tolist()
    ['A318', 'A320', '']
    """

    def __init__(self, levels: Sequence[str], leaves: Sequence[Sequence[str]]) -> None:
        self.levels = tuple(levels)
        columns = np.array(leaves).T
        self.names = [np.unique(column) for column in columns]
        """The types of each level, sorted."""
        self._sums = [c[:, None] == names for c, names in zip(columns, self.names, strict=True)]

    def at_levels(self, leaf_probabilities: NDArray[np.floating]) -> list[NDArray[np.float32]]:
        """Return each level's (N, types) probabilities."""
        return [np.asarray(leaf_probabilities @ sums, dtype=np.float32) for sums in self._sums]

    def decide(self, leaf_probabilities: NDArray[np.floating], least: float) -> Types:
        """Answer each row with its deepest type whose probability reaches `least`."""
        count, first = len(leaf_probabilities), 0
        ids, scores = np.full(count, -1, np.int32), np.zeros(count, np.float32)
        for probabilities in self.at_levels(leaf_probabilities):
            best = probabilities.max(axis=1)
            decided = (ids < 0) & (best >= least)
            ids[decided] = first + probabilities[decided].argmax(axis=1)
            scores[decided] = best[decided].clip(max=1)
            first += probabilities.shape[1]
        levels = np.repeat(self.levels, [len(names) for names in self.names])
        return Types(
            ids, scores, tuple(np.concatenate(self.names).tolist()), tuple(levels.tolist())
        )
