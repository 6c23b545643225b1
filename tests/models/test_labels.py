import pytest

from swath import InputError
from swath_models.labels import read_labels
from tests.support import oracle

ROTATED = "<cx>50</cx><cy>30</cy><w>20</w><h>40</h><angle>1.5707963</angle>"
UPRIGHT = "<xmin>30</xmin><ymin>20</ymin><xmax>70</xmax><ymax>40</ymax>"


@pytest.mark.parametrize(
    ("format_name", "text", "oriented"),
    [
        ("dota-txt", "gsd:0.1\r\n\r\n30 20 70 20 70 40 30 40 4 0\r\n", True),
        ("yolo-obb-txt", "4 0.15 0.2 0.35 0.2 0.35 0.4 0.15 0.4", True),
        ("yolo-obb-pixels-txt", "4.0 30 20 70 20 70 40 30 40", True),
        ("yolo-txt", "\ufeff4\t0.25 0.3 0.2 0.2\n", False),
        ("visdrone-txt", "30,20,40,20,1,4,0,0,\n,,,,\n", False),
        ("visdrone-txt", '"30";"20";"40";"20";"1";"4";"0";"0"', False),
        (
            "robndbox-xml",
            f"<a><object><name>4</name><robndbox>{ROTATED}</robndbox></object></a>",
            True,
        ),
        ("voc-xml", f"<a><object><name>4</name><bndbox>{UPRIGHT}</bndbox></object></a>", False),
    ],
)
def test_each_format_gives_the_same_box(tmp_path, format_name, text, oriented):
    (tmp_path / "labels").write_bytes(text.encode())
    labels = read_labels(tmp_path / "labels", format_name, (200, 100))
    assert (labels.names, labels.oriented) == (["4"], oriented)
    assert oracle.iou(labels.boxes[0], (50, 30, 40, 20, 0)) > 0.9999


def test_an_empty_cell_does_not_shift_the_columns(tmp_path):
    (tmp_path / "labels").write_text(",20,40,20,1,4,0,0")
    with pytest.raises(InputError, match="labels:1"):
        read_labels(tmp_path / "labels", "visdrone-txt", (200, 100))
