"""Listens to live MAVLink. Its socket is never written to."""

import logging
import re
import socket
import threading
import time

from swath.errors import InputError
from swath.telemetry.mavlink import Vehicle
from swath.telemetry.timeline import Timeline

ADDRESS = re.compile(r"(udp|udpin|tcp):(?://)?\[?([^\[\]@/]*?)\]?:(\d{1,5})", re.IGNORECASE)
_KEPT_S = 60
_log = logging.getLogger(__name__)


class Listener:
    """`udp://HOST:PORT` is bound here; `tcp://HOST:PORT` is connected to, again if it breaks.

    The times of `timeline` are those of `time.monotonic`.
    """

    def __init__(self, address: str) -> None:
        parts = ADDRESS.fullmatch(address)
        assert parts
        self._name, self._is_tcp = address, parts[1].lower() == "tcp"
        self._place = parts[2] or "127.0.0.1", int(parts[3])
        self.timeline, self._closed = Timeline(), threading.Event()
        try:
            link = self._open()
        except (OSError, OverflowError) as error:
            raise InputError(f"{address}: cannot listen to MAVLink there: {error}") from error
        self._thread = threading.Thread(
            target=self._listen, args=[link], name="swath-mavlink", daemon=True
        )
        self._thread.start()

    def _open(self) -> socket.socket:
        if self._is_tcp:
            return socket.create_connection(self._place, timeout=2)
        link = socket.socket(
            socket.AF_INET6 if ":" in self._place[0] else socket.AF_INET, socket.SOCK_DGRAM
        )
        try:
            link.bind(self._place)
        except BaseException:
            link.close()
            raise
        return link

    def _read(self, link: socket.socket, vehicle: Vehicle) -> None:
        link.settimeout(0.2)
        while not self._closed.is_set():
            try:
                data = link.recv(65_536)
            except TimeoutError:
                continue
            if self._is_tcp and not data:
                return
            for reading in vehicle.readings(data, now := time.monotonic()):
                self.timeline.add(now, reading)
                self.timeline.forget(now - _KEPT_S)

    def _listen(self, link: socket.socket | None) -> None:
        vehicle = Vehicle()
        while True:
            try:
                with link or self._open() as opened:
                    self._read(opened, vehicle)
            except OSError as error:
                _log.debug("%s: %s", self._name, error)
            link = None
            if self._closed.wait(0.5):
                return

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
