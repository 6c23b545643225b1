"""Brings the labels' names and a model's classes to the same terms."""

from collections.abc import Iterable, Mapping, Sequence

from swath.errors import InputError
from swath_models.labels.types import IGNORED, LabelledImage
from swath_models.recipe import Recipe, Schedule


def parse_map(entries: Iterable[str]) -> dict[str, str]:
    """
    >>> parse_map(["Van = car", "tram=ignored"])
    {'van': 'car', 'tram': 'ignored'}
    """
    renames = {}
    for entry in entries:
        old, _, new = (part.strip() for part in entry.partition("="))
        if not (old and new):
            raise InputError(f"--map takes OLD=NEW pairs, such as van=car, not {entry!r}")
        renames[old.casefold()] = new
    return renames


class Vocabulary:
    """`renames` apply to labels and detections alike, after a recipe's own map of each source."""

    def __init__(self, renames: Mapping[str, str] = {}, recipe: Schedule | None = None) -> None:
        self._renames, self.recipe = renames, recipe
        self.groups = recipe.groups if isinstance(recipe, Recipe) else {}

    def renamed(self, name: str) -> str:
        return self._renames.get(name.casefold(), name)

    def members(self, name: str) -> frozenset[str]:
        """Return the single classes that a name stands for; none for a region to ignore."""
        return frozenset(m.casefold() for m in self.groups.get(name, [name])) - {IGNORED}

    def label_names(self, item: LabelledImage, names: Sequence[str]) -> list[str | None]:
        """Translate an image's labels. `None` is background."""
        meanings: Sequence[str | None] = names
        if self.recipe and (source := self.recipe.source_of(item.folder)) and source.classes:
            meanings = self.recipe.translate(names, source, item.path)
        return [name and self.renamed(name) for name in meanings]

    def unlabelled(self, item: LabelledImage) -> frozenset[str]:
        source = self.recipe and self.recipe.source_of(item.folder)
        return frozenset().union(*map(self.members, source.lacks(item.path) if source else ()))
