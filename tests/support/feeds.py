"""A real RTSP server on loopback, and a camera that sends to it."""

import shutil
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction

import av

from tests.support.commands import eventually
from tests.support.servers import running

MEDIAMTX = shutil.which("mediamtx")
PASSWORD = "s3cret-pw"


@contextmanager
def rtsp_server(folder, port):
    (folder / "mediamtx.yml").write_text(
        f"logLevel: error\nrtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\n"
        "rtmp: no\nhls: no\nwebrtc: no\nsrt: no\npaths: {all_others: }\nauthInternalUsers:\n"
        f"- user: pilot\n  pass: {PASSWORD}\n  permissions: [action: publish, action: read]\n"
    )

    with running(MEDIAMTX, folder / "mediamtx.yml", port=port, cwd=folder):
        yield f"rtsp://pilot:{PASSWORD}@127.0.0.1:{port}/drone"


@contextmanager
def sending(clip, address, rate):
    """Send a clip with no B-frames over and over, in real time. Yields when each packet left."""
    stop, sent = threading.Event(), []
    kind = "rtsp" if address.startswith("rtsp") else "mpegts"

    def send():
        options = {"rtsp_transport": "tcp"} if kind == "rtsp" else {"flush_packets": "1"}
        with (
            suppress(av.FFmpegError),
            av.open(str(clip)) as old,
            av.open(address, "w", kind, options) as new,
        ):
            stream = new.add_stream_from_template(old.streams.video[0])
            clips = [(bytes(p), p.is_keyframe) for p in old.demux(video=0) if p.size]
            start = time.monotonic()
            while not stop.wait(max(0, start + len(sent) / rate - time.monotonic())):
                data, is_keyframe = clips[len(sent) % len(clips)]
                packet = av.Packet(data)
                packet.stream, packet.is_keyframe = stream, is_keyframe
                packet.time_base, packet.pts, packet.dts = (
                    Fraction(1, rate),
                    len(sent),
                    len(sent),
                )
                new.mux(packet)
                sent.append(time.monotonic())

    (thread := threading.Thread(target=send)).start()
    try:
        eventually(lambda: sent)
        yield sent
    finally:
        stop.set()
        thread.join()
