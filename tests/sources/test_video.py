from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest

import swath
from swath.imaging.decode import read_pixels
from swath.imaging.packets import decoded
from tests.support.images import painted, write_video

TUNINGS = {
    "mpeg4": {"g": "10", "bf": "2"},
    "libx264": {"g": "10", "bf": "3", "x264-params": "open-gop=1:scenecut=0:b-adapt=0"},
    "libx265": {"x265-params": "keyint=10:min-keyint=10:log-level=0", "preset": "ultrafast"},
}


def pictures(video):
    return [(frame, read_pixels(frame.image)) for frame in decoded(video, at_once=False)]


@pytest.mark.skipif(
    not hasattr(av.VideoStream, "set_display_rotation"), reason="this PyAV cannot write a rotation"
)
@pytest.mark.parametrize("codec", ["mpeg4", "libx264"])
@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_frames_are_upright_rgb(tmp_path, rotation, codec):
    stored = painted([(24, 16, 48, 32, 0)], (160, 96))
    write_video(tmp_path / "v.mp4", [stored] * 2, rotation, codec)
    (_, first), _ = pictures(swath.Video(tmp_path / "v.mp4"))
    assert np.abs(first.astype(int) - np.rot90(stored, rotation // 90)).mean() < 4


@pytest.mark.parametrize("name", ["v.mp4", "v.ts"])
@pytest.mark.parametrize("codec", TUNINGS)
def test_a_range_and_a_rate_give_the_right_pictures(tmp_path, codec, name):
    greys = [np.full((64, 96, 3), 20 + 3 * n, np.uint8) for n in range(70)]
    write_video(tmp_path / name, greys, codec=codec, tuning=TUNINGS[codec])
    for selection, numbers in [
        (swath.Selection(), range(70)),
        (swath.Selection(start_s=2.9, end_s=3.6), range(29, 36)),
        (swath.Selection(fps=2), range(0, 70, 5)),
        (swath.Selection(fps=0.4, start_s=0.9), range(9, 70, 25)),
    ]:
        shown = pictures(swath.Video(tmp_path / name, selection=selection))
        assert [(f.id, f.capture_time_s) for f, _ in shown] == [(n, n / 10) for n in numbers]
        assert [p.mean() for _, p in shown] == pytest.approx([20 + 3 * n for n in numbers], abs=2.9)


def test_a_range_past_the_end_is_an_error(tmp_path):
    write_video(tmp_path / "v.mp4", [painted([], (96, 54))] * 3)
    with pytest.raises(swath.InputError, match="no frame lies in the range"):
        list(swath.Video(tmp_path / "v.mp4", selection=swath.Selection(start_s=5)))


def test_sources_of_a_pose_combine(tmp_path):
    write_video(tmp_path / "v.mp4", [painted([], (96, 54))] * 3)
    cue = "1\n00:00:00,000 --> 00:00:01,000\n[focal_len: 24.00] [rel_alt: 50.0 abs_alt: 900]\n"
    (tmp_path / "v.SRT").write_text(cue)
    (tmp_path / "log.csv").write_text("time_s,altitude_m,pitch_deg,yaw_deg\n0,1,-40,5\n1,1,-50,5\n")
    *_, last = swath.Video(tmp_path / "v.mp4", swath.Pose(yaw_deg=7), [tmp_path / "log.csv"])
    assert last.pose.known() == {"altitude_m": 50, "pitch_deg": -42, "yaw_deg": 7, "hfov_deg": 71.6}


@pytest.mark.parametrize(("name", "codec"), [("w.mp4", "mov_text"), ("w.mkv", "subrip")])
def test_subtitles_inside_a_video_are_read(tmp_path, name, codec):
    write_video(tmp_path / "v.mp4", [painted([], (96, 54))] * 11)
    with av.open(str(tmp_path / "v.mp4")) as old, av.open(str(tmp_path / name), "w") as new:
        video = new.add_stream_from_template(old.streams.video[0])
        texts = new.add_mux_stream(codec)
        for second in range(2):
            text = f"F/2.8, GPS (-92.5, 46.5, 21), D 1.0m, H {50 + 10 * second}.00m".encode()
            packet = av.Packet(len(text).to_bytes(2, "big") * (codec == "mov_text") + text)
            packet.stream, packet.time_base = texts, Fraction(1, 1)
            packet.pts, packet.dts, packet.duration = second, second, 1
            new.mux(packet)
        for packet in (packet for packet in old.demux(video=0) if packet.size):
            packet.stream = video
            new.mux(packet)
    assert [frame.pose.altitude_m for frame in swath.Video(tmp_path / name)] == list(range(50, 61))


@pytest.fixture(scope="module", params=["libx264", "libx265"])
def clip(request, tmp_path_factory, car_park):
    path = tmp_path_factory.mktemp("clip") / "v.mp4"
    frames = [np.roll(car_park, 7 * n, axis=1)[:256, :384] for n in range(24)]
    write_video(path, frames, codec=request.param, tuning=TUNINGS[request.param])
    return path


def boxes(answers):
    return {a.frame.id: a.result.detections.boxes.tolist() for a in answers if a.result}


def test_packets_travel_as_they_are_and_give_the_same_boxes(clip, detector, client):
    frames = list(swath.Video(clip))
    assert sum(len(frame.image.data) for frame in frames) < clip.stat().st_size
    local, remote = boxes(detector.stream(frames)), boxes(client.stream(frames))
    assert list(remote) == list(range(24))
    assert remote == local
    assert all(local.values())


def test_a_dropped_frame_does_not_spoil_the_next(clip, detector, either):
    answers = list(either.stream(swath.Video(clip), live=True, min_score=0.5))
    assert sorted(answer.frame.id for answer in answers) == list(range(24))
    assert any(answer.dropped for answer in answers)
    assert 23 in boxes(answers)
    assert (
        boxes(answers).items() <= boxes(detector.stream(swath.Video(clip), min_score=0.5)).items()
    )


def test_a_damaged_packet_fails_its_own_frame(clip, either):
    frames = list(swath.Video(clip))
    spare = next(n for n, frame in enumerate(frames) if frame.id == 1)  # no other refers to it
    frames[spare] = replace(frames[spare], image=replace(frames[spare].image, data=b"junk"))
    failed = [(a.frame.id, str(a.error)) for a in either.stream(frames) if not a.result]
    assert [number for number, _ in failed] == [1]
    assert "gave no picture" in failed[0][1]
