"""A data set's folder, as downloaded: finds the labels and pairs them with their images."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from swath.errors import InputError, SwathError
from swath.imaging.decode import SUFFIXES, named, open_image
from swath.pose import Pose
from swath.sources.files import files_under
from swath_models.labels.coco import read_coco
from swath_models.labels.fgvc import BOXES_NAME, read_fgvc
from swath_models.labels.index import INDEX_NAME, read_index
from swath_models.labels.layout import SPLITS, ClassNames, listed_splits, pose_in, split_in
from swath_models.labels.markup import parse_xml, read_cvat, read_voc
from swath_models.labels.text import TEXT_FORMATS, fitting_formats, read_lines
from swath_models.labels.types import LabelledImage, Labels

_VOC_FORMATS = ("robndbox-xml", "voc-xml")
FORMATS = (*TEXT_FORMATS, *_VOC_FORMATS, "coco-json", "cvat-xml")
_NOT_LABELS = ("classes", "readme", "license", "licence", "notes", "trainval", *SPLITS)


class _Claim(NamedTuple):
    """A file's offer of labels for the image of some name."""

    file: Path
    image_name: Path
    formats: tuple[str, ...]
    """More than one where the file's lines fit several."""
    labels: Labels | None = None
    """Text is read later, when its image is known."""

    @property
    def rank(self) -> tuple[bool, bool, bool]:
        """Of several for one image: a certain one, then oriented boxes, then named classes."""
        if self.labels is not None:
            return True, self.labels.oriented, self.file.suffix.lower() == ".xml"
        form = TEXT_FORMATS[self.formats[0]]
        return len(self.formats) == 1, form.oriented, not form.numbered


@dataclass
class _Reader:
    root: Path
    names: ClassNames

    def labels(self, file: Path, format_name: str, image: Path) -> Labels:
        def size() -> tuple[int, int]:
            try:
                picture = open_image(image)
            except SwathError as error:
                raise named(error, image) from error
            return picture.width, picture.height

        if format_name in _VOC_FORMATS:
            return read_voc(file, parse_xml(file))
        if format_name not in TEXT_FORMATS:
            known = ", ".join([*TEXT_FORMATS, *_VOC_FORMATS])
            raise InputError(f"{file}: unknown format {format_name!r}; use one of {known}")
        names = self.names.of(file.parent) if TEXT_FORMATS[format_name].numbered else {}
        return read_lines(file, format_name, size, names)

    def item(
        self, image: Path, labels: Labels | None, split: str | None, pose: Pose | None = None
    ) -> LabelledImage:
        header = Pose(altitude_m=labels.altitude_m or None) if labels else Pose()
        pose = (pose or Pose()).over(header).over(pose_in(image.stem))
        parts = image.relative_to(self.root).parts if image.is_relative_to(self.root) else ()
        folder = parts[0] if len(parts) > 1 else "."
        return LabelledImage(image, labels, folder, split, pose)


def _whole_file(file: Path, format_name: str, found: dict[str, Labels]) -> Iterator[_Claim]:
    for name, labels in found.items():
        yield _Claim(file, Path(PureWindowsPath(name).as_posix()), (format_name,), labels)


def _xml_claims(file: Path, images: list[Path]) -> Iterator[_Claim]:
    root = parse_xml(file)
    if root.tag == "annotation":
        labels = read_voc(file, root)
        yield _Claim(file, Path(file.name), (_VOC_FORMATS[not labels.oriented],), labels)
    elif root.tag == "annotations":
        home = next((up for up in file.parents if any(up in i.parents for i in images)), file)
        frames = [str(image.relative_to(home)) for image in images if home in image.parents]
        yield from _whole_file(file, "cvat-xml", read_cvat(file, root, frames))


def _text_claims(files: list[Path], stems: set[str], wanted: str | None) -> Iterator[_Claim]:
    """Claim for the text files of one folder, which share a format."""
    paired = [file for file in files if file.stem in stems]
    loose = [
        f for f in files if f.stem not in stems and f.stem.lower().split(".")[0] not in _NOT_LABELS
    ]
    if not (paired or loose):
        return
    formats = fitting_formats(paired or loose)
    if wanted in TEXT_FORMATS and (wanted in formats or not formats):
        formats = [wanted]
    if formats:
        yield from (_Claim(file, Path(file.name), tuple(formats)) for file in paired + loose)
    elif paired:
        yield from (_Claim(file, Path(file.name), tuple(TEXT_FORMATS)) for file in paired)


def _claims(files: list[Path], images: list[Path], wanted: str | None) -> Iterator[_Claim]:
    texts = defaultdict[Path, list[Path]](list)
    for file in files:
        suffix = file.suffix.lower()
        if suffix == ".txt" and "ImageSets" not in file.parts:
            texts[file.parent].append(file)
        elif suffix == ".xml":
            yield from _xml_claims(file, images)
        elif suffix == ".json":
            yield from _whole_file(file, "coco-json", read_coco(file) or {})
    stems = {image.stem for image in images}
    for folder in texts.values():
        yield from _text_claims(folder, stems, wanted)


def _nearest(claim: _Claim, images: list[Path]) -> Path:
    """Of images with one stem, return the one whose folders the label's share most."""
    words = {*claim.file.parent.parts, *claim.image_name.parent.parts, split_in(claim.file.stem)}
    shared = [len(words.intersection(image.parent.parts)) for image in images]
    best = [image for image, count in zip(images, shared, strict=True) if count == max(shared)]
    if len(best) > 1:
        raise InputError(f"{claim.file}: its labels could be those of {best[0]} or of {best[1]}")
    return best[0]


def _chosen(claims: list[_Claim]) -> _Claim:
    claim = max(claims, key=lambda claim: claim.rank)
    if len(claim.formats) > 1:
        raise InputError(
            f"{claim.file}: the format is not certain ({', '.join(claim.formats)}); "
            "name it with --format"
        )
    return claim


def _discover(reader: _Reader, wanted: str | None) -> Iterator[LabelledImage]:
    root = reader.root
    files = list(files_under(root))
    for home in [file.parent for file in files if file.name == BOXES_NAME]:
        yield from read_fgvc(home)
        files = [file for file in files if home not in file.parents]
    images = [file for file in files if file.suffix.lower() in SUFFIXES]
    by_stem = defaultdict[str, list[Path]](list)
    for image in images:
        by_stem[image.stem].append(image)
    offers: dict[Path, list[_Claim]] = {image: [] for image in images}
    for claim in _claims(files, images, wanted):
        if wanted in (None, *claim.formats):
            stem = claim.image_name.stem
            if not by_stem[stem]:
                by_stem[stem].append(claim.file.with_name(f"{stem}.jpg"))
            offers.setdefault(_nearest(claim, by_stem[stem]), []).append(claim)
    if wanted and not any(offers.values()):
        raise InputError(f"{root}: no labels here are {wanted}")
    # YOLO's convention is that an image with no objects has no file.
    formats = {_chosen(claims).formats[0] for claims in offers.values() if claims}
    is_yolo = bool(formats) and all(name.startswith("yolo") for name in formats)
    with_labels = {image.parent for image, claims in offers.items() if claims}
    listed = listed_splits(root)
    for image, claims in offers.items():
        split = listed.get(image.stem) or split_in(*image.parent.relative_to(root).parts)
        labels = Labels.of([], oriented=True) if is_yolo and image.parent in with_labels else None
        if claims:
            claim = _chosen(claims)
            labels = claim.labels or reader.labels(claim.file, claim.formats[0], image)
            if claim.formats == ("coco-json",):
                split = split or split_in(claim.file.stem)
        yield reader.item(image, labels, split)


def read_dataset(root: Path, format_name: str | None = None) -> list[LabelledImage]:
    """Read every image under `root` with its labels. By default, formats are recognised."""
    if not root.is_dir():
        raise InputError(f"{root}: no such folder")
    if format_name not in (None, *FORMATS):
        raise InputError(f"--format is one of {', '.join(FORMATS)}, not {format_name!r}")
    reader = _Reader(root, ClassNames(root))
    if not (root / INDEX_NAME).is_file():
        return list(_discover(reader, format_name))
    return [
        reader.item(root / image, reader.labels(root / label, form, root / image), split, pose)
        for image, label, form, split, pose in read_index(root / INDEX_NAME)
    ]
