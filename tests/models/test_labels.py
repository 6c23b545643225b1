import json
from collections import Counter

import numpy as np
import pytest

from swath import InputError
from swath.geometry.boxes import from_corners
from swath_models.labels.folder import read_dataset
from swath_models.labels.splits import in_split
from tests.support import datasets, oracle
from tests.support.datasets import write
from tests.support.images import noise, save

BOX = (50, 30, 40, 20, 0)
ROTATED = "<robndbox><cx>50</cx><cy>30</cy><w>20</w><h>40</h><angle>1.5707963</angle></robndbox>"
UPRIGHT = "<bndbox><xmin>30</xmin><ymin>20</ymin><xmax>70</xmax><ymax>40</ymax></bndbox>"
OUTLINE = [30, 20, 50, 20, 70, 20, 70, 40, 30, 40]
CVAT_BOX = 'xtl="40" ytl="10" xbr="60" ybr="50" rotation="90"'


def voc(box):
    return f"<annotation>\n<object><name>car</name>{box}</object></annotation>"


def cvat(content):
    return f"<annotations>{content}</annotations>"


def coco(**fields):
    return json.dumps(
        {
            "images": [{"id": 7, "file_name": "photos\\a.png"}],
            "categories": [{"id": 1, "name": "car"}],
            "annotations": [{"image_id": 7, "category_id": 1} | fields],
        }
    )


@pytest.fixture
def read(tmp_path):
    def read(name, content, format_name=None):
        write(tmp_path / "a.png", save(noise(100, 200), "PNG"))
        write(tmp_path / "classes.txt", "plane\ncar\n")
        write(tmp_path / name, content)
        (item,) = read_dataset(tmp_path, format_name)
        return item

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "imagesource:GF\r\ngsd:0.1\r\n\r\n30 20 70 20 70 40 30 40 car 0\r\n"),
        ("a.txt", "flightHeight:66.25\n30 20 70 20 70 40 30 40 car 0 270.5"),
        ("a.txt", "30,0;20,0;70,0;20,0;70,0;40,0;30,0;40,0;car;0"),  # a decimal comma
        ("a.txt", "1 0.15 0.2 0.35 0.2 0.35 0.4 0.15 0.4"),
        ("a.txt", "\ufeff1\t0.25 0.3 0.2 0.2\n"),
        ("a.txt", "30,20,40,20,1,4,0,0,\n,,,,\n"),
        ("a.txt", '"30";"20";"40";"20";"1";"4";"0";"0"'),
        ("a.xml", voc(ROTATED)),
        ("a.XML", voc(UPRIGHT)),
        ("all.json", coco(bbox=[30, 20, 40, 20])),
        ("all.json", coco(bbox=[0, 0, 1, 1], segmentation=[OUTLINE])),
        ("all.xml", cvat(f'<image name="a.png"><box label="car" {CVAT_BOX}/></image>')),
        ("all.xml", cvat(f'<track label="car"><box frame="0" {CVAT_BOX}/></track>')),
    ],
)
def test_each_format_is_recognised_and_gives_the_same_box(read, name, content):
    labels = read(name, content).labels
    assert labels.names == ["car"]
    assert oracle.iou(from_corners(labels.quads)[0], BOX) > 0.9999


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "gsd:0.1\n" + "30 20 70 20 70 40 30 40 car 0\n" * 2 + "1 2 3 car", r"a\.txt:4"),
        ("a.txt", "1 .2 .3 .2 .2\n1 .2 .3 .2 .2\n1 .2 nan .2 .2", r"a\.txt:3"),
        ("a.txt", "1 .2 .3 .2 .2\n5 .2 .3 .2 .2", r"a\.txt:2.*only classes 0, 1"),
        ("a.txt", "30,20,40,20,1,4,0,0\n" * 2 + ",20,40,20,1,4,0,0", r"a\.txt:3"),
        ("a.txt", "1 50 30 40 20", "not certain.*--format"),
        ("a.txt", "1 .2 .3 .2 .2".encode("utf-16"), "not UTF-8"),
        ("a.xml", voc(UPRIGHT.replace("<xmin>30</xmin>", "")), r"a\.xml:2.*lacks xmin"),
        ("a.xml", voc(UPRIGHT)[:-9], r"a\.xml:2: not XML"),
        ("all.json", coco(bbox=[1, 2, -3, 4]), "annotation 1.*negative"),
        ("all.json", coco(bbox=[1, 2, 3, 4], category_id=9), "annotation 1.*9"),
    ],
)
def test_a_bad_label_is_named_with_its_place(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    ("line", "format_name"),
    [("1 50 30 40 20", "yolo-pixels-txt"), ("1.0 30 20 70 20 70 40 30 40", "yolo-obb-pixels-txt")],
)
def test_an_open_format_is_read_once_it_is_named(read, line, format_name):
    labels = read("a.txt", line, format_name).labels
    assert oracle.iou(from_corners(labels.quads)[0], BOX) > 0.9999


def test_headers_difficulty_and_ignored_regions_are_kept(read):
    quad = "30 20 70 20 70 40 30 40"
    item = read("a.txt", f"gsd:0.13\nflightHeight:66.25\n{quad} small car 1\n{quad} Ignored 0")
    assert (item.labels.gsd_m, item.pose.altitude_m) == (0.13, 66.25)
    assert item.labels.names == ["small car", "ignored"]
    assert item.labels.difficult.tolist() == [True, False]


@pytest.mark.parametrize(
    ("layout", "splits", "names"),
    [
        (datasets.dota, {"train": 5, "val": 1}, {"plane", "ship"}),
        (datasets.codrone, {"train": 5, "val": 2}, {"car", "bus", "ignored"}),
        (datasets.mar20, {"train": 5, "test": 1}, {"A1", "A2"}),
        (datasets.fgvc, {"train": 6, "val": 6, "test": 6}, {"A318", "A319", "Cessna 172"}),
    ],
)
def test_each_benchmark_reads_as_it_is_laid_out(tmp_path, layout, splits, names):
    items = read_dataset(layout(tmp_path))
    assert Counter(item.split for item in items) == splits
    assert {name for item in items for name in item.labels.names} == names
    assert all(item.path.is_file() for item in items)
    assert all(item.labels.oriented != bool(item.lineage) for item in items)


def test_an_index_as_a_spreadsheet_saves_it_reads_the_same(tmp_path):
    datasets.dota(tmp_path)
    row = "val\\images\\P0005.png;val/labelTxt/P0005.txt;DOTA-txt;Val;62,5;30"
    text = f"My flights\r\n\r\nImage ;label;format;split;altitude_m;angle_deg\r\n;;;\r\n{row}\r\n"
    write(tmp_path / "index.tsv", text.encode("utf-8-sig"))
    (item,) = read_dataset(tmp_path)
    assert (item.split, len(item.labels.names)) == ("val", 6)
    assert item.pose.known() == {"altitude_m": 62.5, "pitch_deg": -30}
    write(tmp_path / "index.tsv", text.replace("Val", "vla"))
    with pytest.raises(InputError, match=r"index\.tsv:5"):
        read_dataset(tmp_path)


def test_a_split_that_is_not_there_is_named(tmp_path):
    items = read_dataset(datasets.mar20(tmp_path))
    assert [item.split for item in in_split(items, None, tmp_path)] == ["test"]
    with pytest.raises(InputError, match="no val split; it has test, train, all"):
        in_split(items, "val", tmp_path)


def test_each_real_folder_alone_gives_the_boxes_that_the_index_counts(aerial):
    rows = [line.split("\t") for line in (aerial / "index.tsv").read_text().splitlines()]
    counts = {aerial / row[0]: int(row[rows[0].index("boxes")]) for row in rows[1:]}
    indexed = {item.path: item.labels for item in read_dataset(aerial)}
    assert {path: len(labels.names) for path, labels in indexed.items()} == counts
    for folder in {path.relative_to(aerial).parts[0] for path in counts}:
        alone = {item.path: item.labels for item in read_dataset(aerial / folder)}
        for path in (path for path in counts if path.is_relative_to(aerial / folder)):
            np.testing.assert_allclose(alone[path].quads, indexed[path].quads, atol=1.01)


@pytest.mark.parametrize(
    "folder", ["mar20", "dior-r", "roboflow-yolo-obb", "cvat", "nwpu-coco", "fgvc-aircraft"]
)
def test_each_real_format_sample_gives_boxes(aerial, folder):
    labels = [item.labels for item in read_dataset(aerial / "format-samples" / folder)]
    assert all(each.names for each in labels)
    assert from_corners(np.concatenate([each.quads for each in labels]))[:, 3].min() > 1
