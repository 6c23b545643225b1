"""Prometheus metrics. Every label has a fixed set of values, and none comes from a request."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from socketserver import ThreadingTCPServer

import prometheus_client as prometheus

from swath.errors import InputError, LateError, ServerError, SwathError
from swath.results import STAGES, Result
from swath.rpc.address import split_address
from swath.server.admission import Admission

_OUTCOMES = ("result", "dropped", "invalid", "failed", "late", "cancelled")
_BUCKETS_S = (0.005, 0.01, 0.025, 0.05, 0.1, 0.175, 0.25, 0.375, 0.5, 0.75, 1, 1.5, 2.5, 5, 10, 30)
_ERRORS = {LateError: "late", InputError: "invalid", SwathError: "failed"}


class Metrics:
    def __init__(self, admission: Admission) -> None:
        prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=self.registry)
        self.is_ready = False
        self.frames = self._counter("frames", "Frames, by their end.", "outcome", _OUTCOMES)
        self.refused = self._counter("refused", "Calls refused.", "reason", ("token", "calls"))
        self.reloads = self._counter("reloads", "Model reloads.", "outcome", ("done", "refused"))
        self._stages = self._counter("stage_seconds", "Time spent on results.", "stage", STAGES)
        self._latency = prometheus.Histogram(
            "swath_frame_seconds",
            "From a frame's arrival to its result.",
            buckets=_BUCKETS_S,
            registry=self.registry,
        )
        self.model = prometheus.Info("swath_model", "The model in use.", registry=self.registry)
        for name, (text, read) in {
            "ready": ("1 while warm and not stopping.", lambda: self.is_ready),
            "streams_open": ("Streams now.", lambda: admission.streams),
            "frames_waiting": ("Frames waiting for their turn.", lambda: admission.frames_waiting),
            "frames_in_flight": ("Frames in the pipeline.", lambda: admission.frames),
            "held_bytes": ("Requests read or expected, and not done.", lambda: admission.held),
        }.items():
            prometheus.Gauge(f"swath_{name}", text, registry=self.registry).set_function(read)

    def _counter(
        self, name: str, text: str, label: str, values: tuple[str, ...]
    ) -> prometheus.Counter:
        counter = prometheus.Counter(f"swath_{name}", text, [label], registry=self.registry)
        for value in values:  # a series that appears late has no rate at first
            counter.labels(value)
        return counter

    def answered(self, outcome: Result | SwathError | None, seconds: float) -> None:
        name = "dropped"
        if isinstance(outcome, Result):
            name = "result"
            self._latency.observe(seconds)
            for stage in STAGES:
                self._stages.labels(stage).inc(outcome.times_ms[stage] / 1000)
        elif outcome:
            name = next(name for kind, name in _ERRORS.items() if isinstance(outcome, kind))
        self.frames.labels(name).inc()


@contextmanager
def served(metrics: Metrics, address: str) -> Iterator[str]:
    """Serve `/metrics` and `/ready`, and yield the address bound."""
    host, port = split_address(address)

    class Handler(prometheus.MetricsHandler):
        registry, timeout = metrics.registry, 10

        def do_GET(self) -> None:
            if self.path.partition("?")[0] == "/metrics":
                return super().do_GET()
            status = HTTPStatus.OK if metrics.is_ready else HTTPStatus.SERVICE_UNAVAILABLE
            self.send_response(status if self.path == "/ready" else HTTPStatus.NOT_FOUND)
            self.send_header("Content-Length", "0")
            return self.end_headers()

    class Server(ThreadingTCPServer):  # an `HTTPServer` would ask DNS for its own name
        address_family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
        allow_reuse_address = daemon_threads = True

        def handle_error(self, *_: object) -> None:
            """A probe may hang up before it has read the answer."""

    try:
        server = Server((host.strip("[]"), port), Handler)
    except OSError as error:
        raise ServerError(f"cannot serve metrics on {address}: {error.strerror}") from error
    with server:
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield f"{host}:{server.server_address[1]}"
        finally:
            server.shutdown()
