"""A recipe: the network, the schedule, and what each source of data contributes."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np
import yaml
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from swath.classifying.card import ClassifierCard
from swath.errors import InputError
from swath.model.card import Card, Credit, Positive, describe
from swath.pose import Pose
from swath_models.labels.types import IGNORED

RECIPES = Path(__file__).parent / "recipes"

SIZES = {
    "small": {"backbone": "mobilenetv4_conv_small.e2400_r224_in1k", "width": 48},
    "medium": {"backbone": "resnet18.a1_in1k", "width": 96},
    "large": {"backbone": "resnet50.a1_in1k", "width": 192},
}


class Source(BaseModel):
    """One top-level folder of the data set."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    folder: str | None = None
    """By default the source's name; `.` is the whole data set."""
    classes: dict[str, str] | None = None
    """The source's names to a class, a group or `ignored`; other labels are background.
    Without it, each name must be one of the recipe's."""
    unlabelled: list[str] = []
    """Classes that may be in the pictures with no label, and so are not background."""
    unlabelled_in: dict[str, list[str]] = {}
    """More of those, for the images of these stems alone."""
    gsd_m: Positive | None = None
    """Metres a pixel of the images whose pose, header and labels do not tell."""
    pose: Pose = Pose()
    """Fills in what the index and the file names leave out, such as `hfov_deg`."""
    weight: float = Field(default=1, ge=0)
    """Relative share of the training crops; 0 for a source that is only scored."""
    scored: bool = True
    """Whether its validation images count toward the model's accuracy."""
    turned: float = Field(default=0.7, ge=0, le=1)
    """The share of crops turned to any angle. The rest stay upright, as oblique views are."""
    negatives: bool = False
    """Every image in the folder is empty, and needs no label file."""
    exclude: list[str] = []
    """Patterns for the stems of images not to train on."""
    licence: str = "not stated"
    credit: str = ""

    def lacks(self, image: Path) -> list[str]:
        """Return the classes that may be in this image with no label."""
        return self.unlabelled + self.unlabelled_in.get(image.stem, [])


class Schedule(BaseModel):
    """What the recipes of a detector and of a classifier share."""

    model_config = ConfigDict(extra="forbid")

    backbone: str = str(SIZES["small"]["backbone"])
    pretrained: bool = True
    steps: int = Field(gt=0)
    batch: int = Field(gt=1)
    crop: int = Field(gt=0, multiple_of=32)
    learning_rate: Positive
    seed: int = Field(default=0, ge=0)
    sources: dict[str, Source] = {"own labels": Source(folder=".")}

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """What a label may be called."""

    def _check_names(self, *others: str) -> None:
        named = [
            name for source in self.sources.values() for name in (source.classes or {}).values()
        ]
        if unknown := {*named, *others} - {*self.names, IGNORED}:
            raise ValueError(f"{sorted(unknown)} are not among {self.names}")

    def source_name(self, folder: str) -> str | None:
        """Return the source that a top-level folder belongs to."""
        names = {source.folder or name: name for name, source in self.sources.items()}
        return names.get(folder, names.get("."))

    def source_of(self, folder: str) -> Source | None:
        return self.sources.get(self.source_name(folder) or "")

    def translate(self, names: Sequence[str], source: Source, image: Path) -> list[str | None]:
        """Put a source's label names in the recipe's terms, whatever their case."""
        pairs = (source.classes or {name: name for name in self.names}).items()
        table = {IGNORED: IGNORED} | {name.casefold(): meaning for name, meaning in pairs}
        if not source.classes and (new := [n for n in names if n.casefold() not in table]):
            raise InputError(f"{image}: a label is {new[0]!r}, which the recipe does not name")
        return [table.get(name.casefold()) for name in names]

    def credits(self) -> tuple[Credit, ...]:
        return tuple(
            Credit(name=name, licence=source.licence, credit=source.credit)
            for name, source in self.sources.items()
            if source.weight
        )

    def trains_like(self, other: "Schedule") -> bool:
        """Whether the two differ at most in what an export reports."""
        return self._training() == other._training()

    @abstractmethod
    def _training(self) -> object: ...


class Recipe(Schedule):
    card: Card
    learns: list[str] = []
    """The classes that the network learns; by default the card's. The card may drop or group."""
    groups: dict[str, list[str]] = {}
    """Names for several classes: for labels that do not say which, and for merged classes."""
    start_from: str | None = None
    """A shipped model's name, or an ONNX file that swath exported in fp32, to fine-tune."""
    width: int = Field(default=48, gt=0)
    enlarge: Literal[1, 2] = 1
    """With 2, the network doubles its input's size first, for objects of a few pixels."""
    zoom: tuple[Positive, Positive] = (0.3, 4.5)
    """The range of scales round the target, for wrong poses, no pose and the far distance."""
    ruler: str | None = None
    """A class of the card whose labels give an image's scale, by their median length."""

    @model_validator(mode="after")
    def _names_exist(self) -> "Recipe":
        self.learns = self.learns or list(self.card.labels)
        lists = list(self.groups.values())
        for source in self.sources.values():
            lists += [source.unlabelled, *source.unlabelled_in.values()]
        self._check_names(*self.card.labels, *chain.from_iterable(lists))
        if self.ruler not in (None, *self.card.labels):
            raise ValueError(f"the ruler {self.ruler!r} is not a class of the card")
        return self

    @property
    def stride(self) -> Literal[4, 8]:
        return 8 if self.enlarge == 1 else 4

    @property
    def ruler_m(self) -> float:
        return self.card.classes[self.card.labels.index(self.ruler) if self.ruler else 0].length_m

    def members(self, *names: str) -> NDArray[np.bool_]:
        """Mark the learnt classes that these classes or groups stand for."""
        return np.isin(self.learns, [m for name in names for m in self.groups.get(name, [name])])

    def _training(self) -> object:
        return self.model_dump(exclude={"card"}), self.card.target_gsd_m, self.ruler_m

    @property
    def names(self) -> list[str]:
        return [*self.learns, *self.groups]


class ClassifierRecipe(Schedule):
    card: ClassifierCard

    @model_validator(mode="after")
    def _leaves_exist(self) -> "ClassifierRecipe":
        self._check_names()
        return self

    @property
    def names(self) -> list[str]:
        return [leaf[0] for leaf in self.card.leaves]

    def _training(self) -> object:
        return self.model_dump(exclude={"card"}), self.card.leaves


def parse_recipe(fields: Any, origin: object) -> Recipe | ClassifierRecipe:
    """A card with `levels` is a classifier's."""
    card = fields.get("card") if isinstance(fields, dict) else None
    try:
        kind = ClassifierRecipe if isinstance(card, dict) and "levels" in card else Recipe
        return kind.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"{origin}: {describe(error)}") from error


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {name: _merged(base.get(name), value) for name, value in changes.items()}


def _fields(name: str | Path, *, may_be_file: bool) -> Any:
    shipped = {path.stem: path for path in RECIPES.glob("*.yaml")}
    path = shipped.get(str(name), Path(name))
    if not (str(name) in shipped or (may_be_file and path.is_file())):
        raise InputError(f"{name}: no such recipe; swath has {', '.join(sorted(shipped))}")
    try:
        fields = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{path}: {error}") from error
    if isinstance(fields, dict) and (base := fields.pop("extends", None)):
        return _merged(_fields(str(base), may_be_file=False), fields)
    return fields


def read_recipe(name: str | Path) -> Recipe | ClassifierRecipe:
    """Read a shipped recipe by its name, or a file. Either may `extend` a shipped one."""
    return parse_recipe(_fields(name, may_be_file=True), name)
