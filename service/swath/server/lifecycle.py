"""A server's life: listen, warm up, serve, reload on SIGHUP, and drain on SIGTERM."""

import asyncio
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import nullcontext

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from swath.cores import DECODERS
from swath.errors import ServerError
from swath.frames import Options
from swath.pipeline.engine import Engine
from swath.pipeline.start import start_engine
from swath.rpc.address import is_loopback, split_address
from swath.rpc.wire import KEEPALIVE, SERVICE_NAME
from swath.server import security
from swath.server.admission import Admission
from swath.server.engines import Engines
from swath.server.logs import event
from swath.server.metrics import Metrics, served
from swath.server.servicer import Servicer
from swath.server.settings import Settings
from swath.server.streams import first_of

_ANSWERING_S = 20.0
"""After the grace, for the frames that were read. Only a client that does not read needs it all."""
_OPTIONS = KEEPALIVE | {
    "grpc.so_reuseport": 0,  # or a second server would silently share the port
    # A fixed window bounds what gRPC buffers for a stream; its own grows with the link's speed.
    "grpc.http2.bdp_probe": 0,
    "grpc.http2.lookahead_bytes": 4 << 20,
    "grpc.http2.max_frame_size": 4 << 20,
    "grpc.http2.min_ping_interval_without_data_ms": 5000,
}


def _listen(server: grpc.aio.Server, settings: Settings) -> str:
    host, port = split_address(settings.listen)
    # gRPC binds `localhost` if either of its addresses is free, so two servers could share it.
    host = "127.0.0.1" if host == "localhost" else host
    try:
        if credentials := security.server_credentials(settings):
            return f"{host}:{server.add_secure_port(f'{host}:{port}', credentials)}"
        return f"{host}:{server.add_insecure_port(f'{host}:{port}')}"
    except RuntimeError as error:
        raise ServerError(
            f"cannot listen on {settings.listen}: "
            "the port is in use, or the address is not this machine's"
        ) from error


def _load(settings: Settings) -> "asyncio.Future[Engine]":
    """Load on a thread that the process does not wait for: an engine's build takes minutes."""
    loaded = Future[Engine]()
    loaded.set_running_or_notify_cancel()
    if settings.cache_dir:
        os.environ["SWATH_CACHE_DIR"] = str(settings.cache_dir)

    def load() -> None:
        try:
            where = settings.model, settings.backend, settings.device
            gsd_m = Options(gsd_m=settings.gsd).gsd_m
            loaded.set_result(start_engine(*where, gsd_m, settings.classifier))
        except Exception as error:
            loaded.set_exception(error)

    threading.Thread(target=load, name="swath-load", daemon=True).start()
    return asyncio.wrap_future(loaded)


class Server:
    """Create it inside the event loop. `reread` gives the settings again, for a reload."""

    def __init__(self, settings: Settings, reread: Callable[[], Settings]) -> None:
        self._settings, self._reread = settings, reread
        self._admission = admission = Admission(2 * DECODERS, settings.max_held_mb << 20)
        self._metrics = Metrics(admission)
        self._servicer = Servicer(settings, admission, self._metrics)
        options = _OPTIONS | {"grpc.max_receive_message_length": settings.max_message_mb << 20}
        self._grpc = grpc.aio.server(
            handlers=[self._servicer.handler()],
            interceptors=security.interceptors(settings, self._metrics),
            options=list(options.items()),
        )
        self._health = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._grpc)
        names = SERVICE_NAME, health.SERVICE_NAME, reflection.SERVICE_NAME
        reflection.enable_server_reflection(names, self._grpc)
        self._stop_asked, self._reload_asked = asyncio.Event(), asyncio.Event()

    async def _report(self, *, is_ready: bool) -> None:
        self._metrics.is_ready, states = is_ready, health_pb2.HealthCheckResponse
        for name in ("", SERVICE_NAME):
            await self._health.set(name, states.SERVING if is_ready else states.NOT_SERVING)

    def _announce(self, name: str, engine: Engine, **fields: object) -> None:
        model = {"model": engine.card.name, "backend": engine.backend.description}
        self._metrics.model.info(model)
        event(name, **model, **fields)

    async def _reload_when_asked(self, engines: Engines) -> None:
        retiring: set[asyncio.Task[None]] = set()
        while await self._reload_asked.wait():
            self._reload_asked.clear()
            try:
                engine = await _load(self._reread())
            except Exception as error:
                self._metrics.reloads.labels("refused").inc()
                event("reload refused", logging.ERROR, error=error)
                continue
            retiring.add(task := asyncio.create_task(engines.replace(engine)))
            task.add_done_callback(retiring.discard)
            self._metrics.reloads.labels("done").inc()
            self._announce("reloaded", engine)

    async def _drain(self) -> None:
        """New calls are refused at once. Streams get the grace, or until a second signal."""
        await self._report(is_ready=False)
        event("draining")
        self._stop_asked.clear()
        stopped = asyncio.create_task(self._grpc.stop(self._settings.grace_s + _ANSWERING_S))
        again = asyncio.create_task(self._stop_asked.wait())
        await first_of(stopped, again, within_s=self._settings.grace_s)
        self._servicer.closing.set_result(None)
        while self._admission.calls and not stopped.done():
            await asyncio.sleep(0.02)
        await first_of(stopped, within_s=0.5)
        await self._grpc.stop(0)  # a watcher of health never leaves by itself
        await asyncio.sleep(0.05)  # lets its handler end before the loop does

    def _watch_signals(self) -> None:
        loop = asyncio.get_running_loop()
        if sys.platform == "win32":
            signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(self._stop_asked.set))
            return
        # A plain handler would not wake the loop when another thread gets the signal.
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, self._stop_asked.set)
        loop.add_signal_handler(signal.SIGHUP, self._reload_asked.set)

    async def run(self, on_ready: Callable[[str, Engine], None]) -> None:
        """Serve until SIGINT or SIGTERM. `on_ready` gets the address, once the model is warm."""
        settings = self._settings
        self._watch_signals()
        address = _listen(self._grpc, settings)
        if settings.insecure and not is_loopback(address):
            event("listening beyond loopback with --insecure", logging.WARNING)
        where = settings.metrics_listen
        with served(self._metrics, where) if where else nullcontext() as metrics_address:
            await self._report(is_ready=False)
            await self._grpc.start()
            try:
                loading, stop = _load(settings), asyncio.create_task(self._stop_asked.wait())
                await first_of(loading, stop)
                if loading.done():
                    self._servicer.engines.set_result(engines := Engines(loading.result()))
                    del loading  # or the first engine would outlive a reload
                    await self._report(is_ready=True)
                    self._announce(
                        "ready", engines.current, listen=address, metrics=metrics_address
                    )
                    on_ready(address, engines.current)
                    reloading = asyncio.create_task(self._reload_when_asked(engines))
                    await stop
                    reloading.cancel()
                    await self._drain()
                    engines.current.close()
            finally:
                await self._grpc.stop(0)
        event("stopped")
