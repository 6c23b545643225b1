import math
import socket
import time

import pytest
from pymavlink.dialects.v20 import common

from swath import InputError
from swath.imaging.decode import open_image
from swath.telemetry.align import Clip, aligned
from swath.telemetry.listener import Listener
from swath.telemetry.timeline import Timeline
from tests.support.commands import eventually
from tests.support.images import noise, save

SRT = "".join(
    f"{n + 1}\n00:00:0{n},000 --> 00:00:0{n + 1},000\n[focal_len : 240] [latitude: 46.{n + 1}] "
    f"[longitude: -92.5] [rel_alt: {50 + 10 * n}.5 abs_alt: 900] [gb_yaw: 10 gb_pitch: -45.5]\n\n"
    for n in range(2)
)
LOG = (
    "time(millisecond),datetime(utc),latitude,longitude,height_above_takeoff(feet), pitch(degrees),"
    "isVideo,gimbal_heading(degrees),gimbal_pitch(degrees)\n"
    "7000,2024-01-04 22:24:10,46.0,-92.5,0,3,0,10,-5\n"
    "8000,2024-01-04 22:24:11,46.1,-92.5,165.68,3,1,10,-45.5\n"
    "9000,2024-01-04 22:24:12,46.2,-92.5,198.49,3,1,10,-45.5\n"
)
PLAIN = (
    "time_s,lat,lon,altitude_m,pitch_deg,yaw_deg\n"
    "0,46.1,-92.5,50.5,-45.5,10\n1,46.2,-92.5,60.5,-45.5,10\n"
)
DJI = (
    "sep=,\nCUSTOM.updateTime [local],OSD.latitude,OSD.longitude,OSD.height [ft],OSD.altitude [ft],"
    "GIMBAL.pitch,GIMBAL.yaw,CAMERA.isVideo\n11:59:59.50 PM,46.1,-92.5,165.68,900,-45.5,10,True\n"
    "12:00:00.50 AM,46.2,-92.5,198.49,900,-45.5,10,True\n"
)
ANY_TEXT = [
    str,
    str.upper,
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: "My flight\n\n" + text.replace("\n", "\n\n"),
]
TABLES = [
    lambda text: text.replace(",", "\t"),
    lambda text: text.replace(",", ";").replace(".5", ",5").replace("\n", "\n;;;\n"),
]


def halfway(path, text, **clip):
    path.write_bytes(text.encode())
    return aligned(path, Clip((3840, 2160), **clip)).at(0.5)


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.SRT", saved(SRT)) for saved in ANY_TEXT]
    + [("a.csv", LOG.replace(",", ";").replace("000;", ".000;"))]
    + [("a.csv", saved(text)) for text in (LOG, PLAIN, DJI) for saved in ANY_TEXT + TABLES],
    ids=lambda value: value[:5],
)
def test_a_file_gives_the_same_pose_however_it_was_saved(tmp_path, name, text):
    pose = halfway(tmp_path / name, text)
    assert (pose.lat, pose.lon, pose.pitch_deg, pose.yaw_deg) == (46.15, -92.5, -45.5, 10)
    assert pose.altitude_m == pytest.approx(55.5, abs=0.01)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", PLAIN.replace("60.5", "high"), "a.csv:3: altitude_m is 'high'"),
        ("a.csv", PLAIN.replace("\n1,", "\n,"), "a.csv:3: the row has no time"),
        ("a.csv", "a,b\n1,2", "no header row names a time and a pose"),
        ("a.srt", "", "no subtitles"),
        ("a.tlog", "junk", "no MAVLink"),
        ("a.klv", "junk", "no MISB"),
        ("a.gpx", "", "telemetry is an .srt"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        halfway(tmp_path / name, text)


def test_of_two_recordings_the_one_of_the_videos_length_is_taken(tmp_path):
    rows = "".join(
        f"{s}000,,46,-92,{s},0,{int(s in range(2, 5) or s > 9)},0,-90\n" for s in range(30)
    )
    text = LOG.partition("\n")[0] + "\n" + rows
    assert halfway(tmp_path / "a.csv", text, duration_s=19).altitude_m == pytest.approx(
        10.5 * 0.3048
    )
    with pytest.raises(InputError, match=r"2 s at 2\.0, 19 s at 10\.0.*--telemetry-start"):
        halfway(tmp_path / "a.csv", text, duration_s=60)


def test_values_cross_the_wrap_and_go_stale():
    timeline = Timeline(
        [(0, {"lat": 1, "lon": 179.9}), (1, {"lat": 1, "lon": -179.9}), (30, {"altitude_m": 9})]
    )
    assert timeline.at(0.75).lon == pytest.approx(-179.95)
    assert timeline.at(2.9).known() == {"lat": 1, "lon": -179.9}
    assert timeline.at(3.1).known() == {}


def test_yaw_and_roll_that_flip_together_are_not_blended():
    flipped = [(0, {"yaw_deg": 10, "roll_deg": 0}), (1, {"yaw_deg": -170, "roll_deg": 180})]
    assert Timeline(flipped).at(0.4).known() == {"yaw_deg": 10, "roll_deg": 0}


@pytest.mark.parametrize(("tag", "pitch"), [(-45, -45), (0, -90), (30, -60)])
def test_a_pitch_in_pix4ds_schema_never_looks_backward(tag, pitch):
    xmp = f'<x:xmpmeta xmlns:x="x" xmlns:c="c" c:Yaw="80" c:Pitch="{tag}" c:Roll="0"/>'
    pose = open_image(save(noise(8, 8), "JPEG", xmp=xmp.encode())).pose
    assert pose.known() == {"yaw_deg": 80, "pitch_deg": pitch, "roll_deg": 0}


def test_broken_tags_leave_the_picture_usable():
    content = save(noise(8, 8), "JPEG", xmp=b"<x GimbalPitchDegree=", exif=b"Exif\0\0II*\0\xff\xff")
    assert open_image(content).pose.known() == {}


def test_live_mavlink_is_heard_and_never_answered():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    listener, link = Listener(f"udp://127.0.0.1:{address[1]}"), common.MAVLink(None, 1, 1)
    down = math.cos(math.pi / 8), 0, -math.sin(math.pi / 8), 0
    messages = [
        link.heartbeat_encode(2, 3, 0, 0, 4),
        link.global_position_int_encode(0, 468_000_000, -920_000_000, 0, 60_000, 0, 0, 0, 9000),
        link.gimbal_device_attitude_status_encode(0, 0, 0, 32 | 16, down, 0, 0, 0, 0),
    ]
    with socket.socket(type=socket.SOCK_DGRAM) as aircraft:
        aircraft.sendto(b"noise" + b"".join(message.pack(link) for message in messages), address)
        eventually(lambda: listener.timeline.at(time.monotonic()).pitch_deg)
        pose = listener.timeline.at(time.monotonic())
        listener.close()
        aircraft.setblocking(False)
        with pytest.raises(BlockingIOError):
            aircraft.recv(1)
    assert (pose.lat, pose.altitude_m, pose.pitch_deg, pose.yaw_deg) == (46.8, 60, -45, 90)
