"""Every kind of input, to upright 8-bit RGB pixels."""

import io
import struct
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
import PIL.Image
import simplejpeg
from numpy.typing import NDArray
from PIL import ExifTags, ImageFile, JpegImagePlugin, PngImagePlugin, TiffImagePlugin

from swath.errors import InputError, SwathError, TooLargeError
from swath.pose import Pose
from swath.telemetry.photo import photo_pose

Pixels: TypeAlias = NDArray[np.uint8]

MAX_PIXELS = 200_000_000
MAX_SIDE = 65_535
MAX_FILE_BYTES = 2**31 - 1
SUFFIXES = (".jpg", ".jpeg", ".mpo", ".png", ".tif", ".tiff")
FLIPPED_AXES = {2: (1,), 3: (0, 1), 4: (0,), 6: (1,), 7: (0, 1), 8: (0,)}
"""What each EXIF orientation reverses, after those from 5 up have swapped rows and columns."""

if PIL.Image.MAX_IMAGE_PIXELS:  # its readers of headers apply a limit of their own
    PIL.Image.MAX_IMAGE_PIXELS = max(PIL.Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
_HEADER_READERS: dict[tuple[bytes, ...], type[ImageFile.ImageFile]] = {
    (b"\xff\xd8\xff",): JpegImagePlugin.JpegImageFile,
    (b"\x89PNG",): PngImagePlugin.PngImageFile,
    (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"): TiffImagePlugin.TiffImageFile,
}
_DAMAGE = (SyntaxError, OSError, ValueError, LookupError, TypeError, struct.error)
"""What Pillow raises on a damaged header."""
_HARMLESS_JPEG_WARNINGS = ("extraneous bytes", "Invalid SOS", "unknown JFIF", "Unknown Adobe")


def check_size(width: int, height: int) -> None:
    if not (width and height):
        raise InputError("the image has no pixels")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise TooLargeError(
            f"the image is {width}x{height}; the limit is {MAX_PIXELS // 10**6} megapixels "
            f"and {MAX_SIDE} pixels a side"
        )


def _to_8_bits(array: NDArray[np.uint16]) -> Pixels:
    """Divide by 257; stretch data that fills under a quarter of the range, such as 12-bit."""
    low, high = int(array.min()), int(array.max())
    if not 0 < high - low < 2**14:
        low, high = 0, 2**16 - 1
    levels = (np.arange(2**16) - low) * (255 / (high - low))
    return levels.round().clip(0, 255).astype(np.uint8)[array]


def to_rgb(array: NDArray[Any]) -> Pixels:
    """Convert grey, grey with alpha, RGB or RGBA pixels of 8 or 16 bits. Alpha is dropped."""
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or not 1 <= array.shape[2] <= 4:
        raise InputError(f"pixels must be (height, width, 1 to 4 channels), not {array.shape}")
    if array.dtype.kind != "u" or array.itemsize > 2:
        raise InputError(f"pixels must be 8- or 16-bit unsigned integers, not {array.dtype}")
    check_size(array.shape[1], array.shape[0])
    colour = array[..., : 3 if array.shape[2] >= 3 else 1]
    if array.itemsize == 2:
        colour = _to_8_bits(colour)
    elif array.shape[2] == 4:
        colour = cv2.cvtColor(array, cv2.COLOR_RGBA2RGB)
    if colour.shape[2] == 1:
        colour = cv2.cvtColor(colour, cv2.COLOR_GRAY2RGB)
    return np.ascontiguousarray(colour)


def upright(pixels: Pixels, orientation: int) -> Pixels:
    turned = cv2.transpose(pixels) if orientation >= 5 else pixels
    flip = {(1,): 1, (0,): 0, (0, 1): -1}.get(FLIPPED_AXES.get(orientation, ()))
    return np.asarray(turned if flip is None else cv2.flip(turned, flip), dtype=np.uint8)


@dataclass(frozen=True)
class Picture:
    """An image whose size as displayed is known. A JPEG is not decoded yet."""

    width: int
    height: int
    content: bytes | Pixels
    orientation: int = 1
    """The EXIF orientation of a JPEG, which decoding still has to apply."""
    pose: Pose = field(default_factory=Pose)
    """What its tags say."""
    warnings: tuple[str, ...] = ()
    ends_early: bool = False
    """Its camera leaves out the last few blocks, as DJI's XT S does."""

    def reduction(self, finest_scale: float) -> int:
        """Return the largest factor by which decoding can reduce the image for this scale."""
        if not isinstance(self.content, bytes):
            return 1
        reduction = next(n for n in (8, 4, 2, 1) if n * finest_scale <= 1)
        # Turning a reduced image moves its part-filled last pixels to the origin.
        while self.orientation != 1 and (self.width % reduction or self.height % reduction):
            reduction //= 2
        return reduction

    def decode(self, reduction: int = 1) -> Pixels:
        """Return the pixels, reduced by a factor that `reduction` gave. Sizes round up."""
        if not isinstance(self.content, bytes):
            return self.content
        stored = (self.height, self.width) if self.orientation >= 5 else (self.width, self.height)
        width, height = (-(-side // reduction) for side in stored)
        try:
            pixels = simplejpeg.decode_jpeg(self.content, min_width=width, min_height=height)
        except ValueError as error:
            if any(text in str(error) for text in _HARMLESS_JPEG_WARNINGS):
                pixels = self._decode_tolerantly(self.content, reduction)
            elif self.ends_early and "Premature end" in str(error):
                pixels = simplejpeg.decode_jpeg(
                    self.content, min_width=width, min_height=height, strict=False
                )
                if (pixels[-16 // reduction - 1 :, -4:] == 128).all():  # more than its last row
                    raise InputError(f"the JPEG is cut off: {error}") from error
            else:
                raise InputError(f"the JPEG is damaged or cut off: {error}") from error
        return upright(pixels, self.orientation)

    @staticmethod
    def _decode_tolerantly(content: bytes, reduction: int) -> Pixels:
        """Pillow passes over the padding that some cameras write, yet refuses a cut-off file."""
        try:
            image = JpegImagePlugin.JpegImageFile(io.BytesIO(content))
            return np.asarray(image.convert("RGB").reduce(reduction))
        except OSError as error:
            raise InputError(f"the JPEG is damaged or cut off: {error}") from error


Image: TypeAlias = str | PathLike[str] | bytes | NDArray[Any] | Picture
"""A file's path, a file's content, an array of grey, RGB or RGBA pixels, or a video's picture."""


def read_file(path: str | PathLike[str]) -> bytes:
    """Return an image file's content."""
    try:
        if Path(path).is_dir():
            raise InputError("a folder, and no JPEG, PNG or TIFF image was taken from it")
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise TooLargeError("the file is larger than the limit of 2 GiB")
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}") from error


def _tagged_pose(header: ImageFile.ImageFile, width: int, height: int) -> Pose:
    try:
        return photo_pose(header, width, height)
    except _DAMAGE:  # the pixels may be whole, and a grid finds what is in them
        return Pose()


def _open_encoded(content: bytes) -> Picture:
    if not content:
        raise InputError("the file is empty")
    reader = next((r for magic, r in _HEADER_READERS.items() if content.startswith(magic)), None)
    if reader is None:
        raise InputError("not a JPEG, PNG or TIFF image")
    try:
        header = reader(io.BytesIO(content))
        tags = header.getexif() if reader is JpegImagePlugin.JpegImageFile else {}
        orientation = tags.get(ExifTags.Base.Orientation, 1)
        camera = str(tags.get(ExifTags.Base.Model)).strip("\0 ")
    except PIL.Image.DecompressionBombError as error:
        raise TooLargeError(f"the image is over {MAX_PIXELS // 10**6} megapixels") from error
    except _DAMAGE as error:
        raise InputError(f"the {reader.format} header is damaged or cut off: {error}") from error
    check_size(*header.size)
    if reader is JpegImagePlugin.JpegImageFile:
        orientation = int(orientation) if orientation in range(2, 9) else 1
        width, height = header.size[::-1] if orientation >= 5 else header.size
        pose = _tagged_pose(header, width, height)
        return Picture(width, height, content, orientation, pose, ends_early=camera == "XT S")
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH  # applies the orientation and drops alpha
    array = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    if array is None:
        raise InputError(f"the {reader.format} is damaged, cut off or of an unsupported kind")
    picture = open_image(np.asarray(cv2.cvtColor(to_rgb(array), cv2.COLOR_BGR2RGB)))
    if reader is PngImagePlugin.PngImageFile and "exif" not in header.info:
        return picture  # Pillow would decode it again, to look for tags after the pixels
    return replace(picture, pose=_tagged_pose(header, picture.width, picture.height))


def open_image(image: Image) -> Picture:
    """Check an image and learn its size, refusing an oversized one before it is decoded."""
    if isinstance(image, Picture):
        return image
    if isinstance(image, np.ndarray):
        pixels = to_rgb(image)
        return Picture(pixels.shape[1], pixels.shape[0], pixels)
    return _open_encoded(encoded(image))


def encoded(image: object) -> bytes:
    """Return the content of an image that is not an array."""
    if isinstance(image, str | PathLike):
        return read_file(image)
    if isinstance(image, bytes | bytearray | memoryview):
        return bytes(image)
    raise InputError(f"an image is a path, bytes or a NumPy array, not {type(image).__name__}")


def read_pixels(image: Image) -> Pixels:
    """Decode an image at full size. An error about a file names it."""
    try:
        return open_image(image).decode()
    except InputError as error:
        raise named(error, image) from error


def named(error: SwathError, image: object) -> SwathError:
    """Return the error with the file's name in front, if the image is a file."""
    return type(error)(f"{image}: {error}") if isinstance(image, str | PathLike) else error
