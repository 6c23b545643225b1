import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from swath.errors import InputError, TooLargeError
from swath.imaging.decode import open_image, read_pixels
from tests.support.images import noise, save

KINDS = ["JPEG", "PNG", "TIFF"]


@pytest.mark.parametrize("kind", KINDS)
def test_orientation_6_moves_a_known_pixel(kind):
    stored = np.zeros((40, 100), np.uint8)
    stored[5, 10] = 255
    picture = open_image(save(stored, kind, orientation=6))
    pixels = picture.decode()
    assert (picture.width, picture.height) == (40, 100) == pixels.shape[1::-1]
    assert np.unravel_index(pixels[..., 0].argmax(), (100, 40)) == (10, 34)


@pytest.mark.parametrize("orientation", range(1, 10))
@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_every_orientation_agrees_with_pillow(kind, orientation):
    content = save(noise(40, 104), kind, orientation=orientation)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))))
    np.testing.assert_allclose(read_pixels(content), expected, atol=2)


@pytest.mark.parametrize("shape", [(480, 640), (483, 645), (3, 5), (1, 1)])
@pytest.mark.parametrize("orientation", [1, 3, 6])
@pytest.mark.parametrize("scale", [0.6, 0.5, 0.2, 0.1])
def test_a_reduced_decode_has_the_size_that_its_factor_says(shape, orientation, scale):
    picture = open_image(save(noise(*shape), "JPEG", orientation=orientation))
    pixels = picture.decode(factor := picture.reduction(scale))
    assert factor * scale <= 1
    assert pixels.shape[:2] == (-(-picture.height // factor), -(-picture.width // factor))
    assert factor > 1 or scale > 0.5 or shape != (480, 640)


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        ("JPEG", "RGB", {"progressive": True}),
        ("JPEG", "L", {}),
        ("JPEG", "CMYK", {}),
        ("MPO", "RGB", {"save_all": True, "append_images": [Image.new("RGB", (16, 16))]}),
        *[("PNG", mode, {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")],
        *[("TIFF", mode, {"compression": "tiff_lzw"}) for mode in ("L", "LA", "RGB", "RGBA")],
        ("TIFF", "RGB", {"big_tiff": True}),
    ],
)
def test_each_kind_of_file_gives_its_colours(kind, mode, options):
    image = Image.new("RGB", (48, 32), (204, 102, 51)).convert(mode)
    expected = np.asarray(image.convert("RGB"))
    np.testing.assert_allclose(read_pixels(save(image, kind, **options)), expected, atol=3)


def test_alpha_is_dropped():
    rgba = np.full((8, 8, 4), (10, 20, 30, 255), np.uint8)
    for image in (rgba, save(rgba, "TIFF"), save(rgba, "PNG")):
        assert read_pixels(image)[0, 0].tolist() == [10, 20, 30]


@pytest.mark.parametrize("values", [(0, 32896, 65535), (0, 2056, 4095), (29000, 29502, 30000)])
@pytest.mark.parametrize("channels", [1, 3])
def test_16_bits_keep_their_contrast(values, channels):
    array = np.tile(np.array(values, np.uint16)[None, :, None], (4, 1, channels))
    files = [cv2.imencode(suffix, array)[1].tobytes() for suffix in (".png", ".tif")]
    for image in (array, *files):
        assert read_pixels(image)[0, :, 1].tolist() == [0, 128, 255]


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (b"", "empty"),
        (b"<html>", "not a JPEG, PNG or TIFF"),
        (np.zeros((8, 8, 5), np.uint8), "1 to 4 channels"),
        (np.zeros((8, 8, 3)), "float64"),
        (np.zeros((0, 8, 3), np.uint8), "no pixels"),
        (save(np.zeros((8, 8), np.float32), "TIFF"), "float32"),
        (None, "not NoneType"),
    ],
)
def test_bad_input_names_its_cause(image, cause):
    with pytest.raises(InputError, match=cause):
        read_pixels(image)


@pytest.mark.parametrize("share", [0.001, 0.01, 0.5, 0.98])
@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_off_file_is_refused_by_name(tmp_path, kind, share):
    content = save(noise(200, 300), kind)
    path = tmp_path / "broken.img"
    path.write_bytes(content[: int(len(content) * share)])
    with pytest.raises(InputError, match=r"broken\.img: .*cut off"):
        read_pixels(path)


def test_a_jpeg_with_a_hole_is_refused():
    content = save(noise(200, 300), "JPEG")
    with pytest.raises(InputError, match="damaged"):
        read_pixels(content[:9000] + content[20_000:])


def test_a_jpeg_with_harmless_padding_is_read_unless_cut_off():
    content = save(noise(200, 300), "JPEG")
    padded = content.replace(b"\xff\xda", b"\0\0\0\xff\xda", 1)
    for variant in (padded, content + b"\0" * 999):
        np.testing.assert_allclose(read_pixels(variant), read_pixels(content), atol=2)
    with pytest.raises(InputError, match="cut off"):
        read_pixels(padded[:20_000])


def claiming(kind, width, height):
    """Return a tiny file whose header states another size."""
    content = bytearray(save(noise(8, 8), kind))
    if kind == "JPEG":
        struct.pack_into(">HH", content, content.index(b"\xff\xc0") + 5, height, width)
    elif kind == "PNG":
        struct.pack_into(">II", content, 16, width, height)
        struct.pack_into(">I", content, 29, zlib.crc32(content[12:29]))
    else:
        struct.pack_into("<I", content, 18, width)
        struct.pack_into("<I", content, 30, height)
    return bytes(content)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_above_200_megapixels_the_header_is_enough_to_refuse(kind):
    with pytest.raises(TooLargeError, match=r"20000x10001.*200 megapixels"):
        open_image(claiming(kind, 20_000, 10_001))


@pytest.mark.filterwarnings("error")
def test_200_megapixels_are_admitted():
    assert open_image(claiming("JPEG", 20_000, 10_000)).height == 10_000


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_damaged_headers_give_pixels_or_a_clear_error(kind):
    rng, content = np.random.default_rng(0), save(noise(24, 40), kind, orientation=6)
    refused = 0
    for _ in range(400):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[rng.integers(4, 230, 3)] = rng.integers(0, 256, 3)
        try:
            assert read_pixels(damaged.tobytes()).shape[2] == 3
        except InputError:
            refused += 1
    assert refused
