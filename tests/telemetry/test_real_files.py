"""Real photos, subtitles and logs, against values that other tools read from them."""

import json

import av
import numpy as np
import pytest

import swath
from swath.geometry.attitude import rotation
from swath.geometry.camera import Camera
from swath.geometry.ground import POSITION, locate, metres_from
from swath.imaging.decode import open_image
from swath.telemetry.align import Clip, aligned, read_log
from swath.telemetry.klv import Klv
from swath.telemetry.readings import pose_of
from swath.telemetry.srt import read_srt
from tests.support.commands import json_lines

SIZE = (3840, 2160)


@pytest.fixture(scope="module")
def expected(telemetry):
    files = json.loads((telemetry / "expected.json").read_text())["files"]

    def of(ending):
        chosen = {
            telemetry / name: values for name, values in files.items() if name.endswith(ending)
        }
        assert chosen
        return chosen

    return of


def check(pose, values, where):
    for name, tolerance in {"lat": 2e-7, "lon": 2e-7, "altitude_m": 0.06, "hfov_deg": 0.05}.items():
        wanted = values["height_m" if name == "altitude_m" else name]
        assert getattr(pose, name) == pytest.approx(wanted, abs=tolerance), (where, name)
    names = ("yaw_deg", "pitch_deg", "roll_deg")
    ours, theirs = [getattr(pose, name) for name in names], [values[name] for name in names]
    assert [a is None for a in ours] == [a is None for a in theirs], where
    matrices = (rotation(*(angle or 0 for angle in angles)) for angles in (ours, theirs))
    np.testing.assert_allclose(*matrices, atol=0.002, err_msg=str(where))


def test_photos(expected):
    for path, values in expected(".jpg").items():
        unrecorded = {"yaw_deg": None} if "yaw_zero" in path.name else {}
        check(open_image(path).pose, values | unrecorded, path.name)


def test_an_xt_s_photo_may_lack_its_last_blocks_but_no_more(telemetry):
    content = (telemetry / "photos/dji_xts_thermal_looking_up.jpg").read_bytes()
    assert open_image(content).decode().shape == (512, 640, 3)
    with pytest.raises(swath.InputError, match="cut off"):
        open_image(content[:-20_000]).decode()


def test_subtitles(expected):
    for path, values in expected(".srt").items():
        entries, first = list(read_srt(path, SIZE)), values["samples"][0]["entry"]
        assert len(entries) == values["entries"], path.name
        for sample in values["samples"]:
            time_s, reading = entries[sample["entry"] - first]
            assert sample["t_s"] in (None, pytest.approx(time_s)), path.name
            check(pose_of(reading), sample, (path.name, sample["entry"]))


def test_flight_logs(expected):
    for path, values in expected(".csv").items():
        timeline = read_log(path, SIZE).timeline
        for sample in values["samples"]:
            clock = sample.get("time", "0 0:0:0").split()[1].split(":")
            time_s = sample.get("t_s") or np.dot(np.array(clock, float), (3600, 60, 1))
            check(timeline.at(time_s), sample, (path.name, time_s))


def test_mavlink_logs(expected):
    for path, values in expected(".tlog").items():
        timeline = read_log(path, SIZE).timeline
        for sample in values["samples"]:
            pose = timeline.at(sample["log_time_unix_s"])
            # A rangefinder measures to the ground, so it outranks the height above home.
            height_m = sample.get("rangefinder_m", sample["height_m"])
            check(pose, sample | {"height_m": height_m}, (path.name, sample["time_boot_ms"]))


def klv_readings(path):
    klv = Klv()
    if path.suffix == ".klv":
        return list(klv.readings(path.read_bytes()))
    with av.open(str(path)) as container:
        return [r for packet in container.demux(data=0) for r in klv.readings(bytes(packet))]


def test_klv(expected):
    for path, values in (expected(".klv") | expected(".ts")).items():
        readings = klv_readings(path)
        assert len(readings) == values.get("packets", values.get("st0601_packets")), path.name
        for sample in values["samples"]:
            pose = pose_of(readings[sample["packet"]])
            if "all_tags" in path.name:  # its height and angles make no sense
                assert (pose.lat, pose.lon) == pytest.approx((sample["lat"], sample["lon"]))
                assert pose.hfov_deg == pytest.approx(sample["hfov_deg"], abs=0.01)
            else:
                check(pose, sample, (path.name, sample["packet"]))


def test_a_video_takes_its_pose_from_its_own_klv(telemetry):
    frames = list(swath.Video(telemetry / "klv/aphill_st0104.ts"))
    assert all(-37.6 < frame.pose.pitch_deg < -36.8 for frame in frames)
    assert len({frame.pose.lon for frame in frames}) > 5
    untimed = list(swath.Video(telemetry / "klv/st0601_all_tags.ts"))
    assert [frame.pose.lat for frame in untimed] == pytest.approx(
        [60.177] * len(untimed), abs=0.001
    )


def test_an_interlaced_video_has_one_frame_for_two_fields(telemetry, either):
    answers = list(either.stream(swath.Video(telemetry / "klv/aphill_st0104.ts")))
    assert [answer.frame.id for answer in answers if answer.result] == list(range(48))


def test_a_clip_finds_its_subtitles(telemetry):
    frames = list(swath.Video(telemetry / "video/dji_clip.mp4"))
    assert sorted(frame.id for frame in frames) == list(range(90))
    assert {(round(frame.pose.altitude_m), frame.pose.hfov_deg) for frame in frames} == {(20, 71.6)}


def test_a_log_is_placed_by_its_recording(telemetry):
    subtitles = aligned(telemetry / "srt/folsom_dzoom.srt", Clip(SIZE))
    log = aligned(telemetry / "logs/airdata_folsom_dec.csv", Clip(SIZE, 39, None, subtitles.at(0)))
    assert log.offset_s == pytest.approx(228.3)
    assert log.at(19).lat == pytest.approx(subtitles.at(19).lat, abs=1e-4)
    with pytest.raises(swath.InputError, match="--telemetry-start"):
        aligned(telemetry / "logs/airdata_folsom_jan.csv", Clip(SIZE, 39, None, subtitles.at(0)))


@pytest.mark.parametrize(
    ("name", "pixel", "place", "within_m"),
    [
        ("made_roll180", (813.4, 211.8), (46.8423702, -91.9937904), 0.3),
        ("made_orientation6", (813.4, 211.8), (46.8423702, -91.9937904), 0.05),
        ("dji_phantom3_nadir_0031", (2542, 662), (46.8423702, -91.9937904), 0.05),  # an MPO
        ("dji_h20n_thermal_zoom_lrf", (320, 256), (22.5960255, 114.0066452), 2),  # a laser's fix
    ],
)
def test_a_pixel_lands_where_it_should(telemetry, name, pixel, place, within_m):
    picture = open_image(telemetry / f"photos/{name}.jpg")
    camera = Camera.from_pose(picture.width, picture.height, picture.pose)
    ground = locate(np.array([[*pixel, 20, 10, 0]]), camera, picture.pose)
    assert np.hypot(*metres_from(np.array(place), ground[:, POSITION])[0]) < within_m


def test_an_unrecorded_gimbal_gets_a_whole_grid(telemetry, either):
    result = either.detect(telemetry / "photos/made_gimbal_all_zero.jpg")
    assert result.pose.altitude_m == 40.2
    assert "pitch_deg" in result.plan.reason
    assert not any(tile.sky for tile in result.plan.tiles)


def test_what_is_given_outranks_the_tags(telemetry, either):
    photo = telemetry / "photos/made_roll180.jpg"
    pose = either.detect(photo, swath.Pose(altitude_m=50)).pose
    assert (pose.altitude_m, pose.pitch_deg) == (50, -89.9)
    assert either.detect(photo, ignore_tags=True).pose == swath.Pose()


def test_the_car_in_two_photos_is_counted_once(telemetry):
    lines = json_lines("detect", *sorted(telemetry.glob("photos/dji_phantom3_nadir_*")))
    first, second = (
        min(line["detections"], key=lambda box: np.hypot(box["cx"] - x, box["cy"] - y))
        for line, (x, y) in zip(lines, [(2542, 662), (2468, 1478)], strict=True)
    )
    places = np.array([[box["ground"]["lat"], box["ground"]["lon"]] for box in (first, second)])
    assert np.hypot(*metres_from(np.array([46.8423702, -91.9937904]), places).T).max() < 2
    assert first["track_id"] == second["track_id"]
    ids = {box["track_id"] for line in lines for box in line["detections"]}
    assert sum(lines[1]["counts"].values()) == len(ids)
