"""A server's life: listen, warm up, serve, and stop on a signal."""

import asyncio
import signal
from collections.abc import Callable

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from swath.errors import ServerError
from swath.pipeline.engine import Engine
from swath.rpc.address import split_address
from swath.rpc.servicer import Servicer
from swath.v1 import swath_pb2, swath_pb2_grpc

SERVICE_NAME = swath_pb2.DESCRIPTOR.services_by_name["Swath"].full_name
MAX_CALLS = 256
_GRACE_S = 5.0
_OPTIONS = {
    "grpc.so_reuseport": 0,  # or a second server would silently share the port
    # A fixed window bounds what gRPC buffers for a stream; its own grows with the link's speed.
    "grpc.http2.bdp_probe": 0,
    "grpc.http2.lookahead_bytes": 4 << 20,
    "grpc.http2.max_frame_size": 4 << 20,
}


def _listen(server: grpc.aio.Server, address: str) -> str:
    host, port = split_address(address)
    # gRPC binds `localhost` if either of its addresses is free, so two servers could share it.
    host = "127.0.0.1" if host == "localhost" else host
    try:
        return f"{host}:{server.add_insecure_port(f'{host}:{port}')}"
    except RuntimeError as error:
        raise ServerError(
            f"cannot listen on {address}: the port is in use, or the address is not this machine's"
        ) from error


async def serve(
    address: str,
    load: Callable[[], Engine],
    max_message_bytes: int,
    on_ready: Callable[[str, Engine], None],
) -> None:
    """Serve until SIGINT or SIGTERM. `on_ready` gets the address bound, once the model is warm."""
    options = _OPTIONS | {"grpc.max_receive_message_length": max_message_bytes}
    server = grpc.aio.server(options=list(options.items()), maximum_concurrent_rpcs=MAX_CALLS)
    bound = _listen(server, address)

    loop = asyncio.get_running_loop()
    loading = loop.run_in_executor(None, load)
    swath_pb2_grpc.add_SwathServicer_to_server(Servicer(loading, max_message_bytes), server)
    checks = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection(
        (SERVICE_NAME, health.SERVICE_NAME, reflection.SERVICE_NAME), server
    )

    async def report(status: health_pb2.HealthCheckResponse.ServingStatus) -> None:
        for name in ("", SERVICE_NAME):
            await checks.set(name, status)

    stopping = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping.set))
    await report(health_pb2.HealthCheckResponse.NOT_SERVING)
    await server.start()
    try:
        engine = await loading
        await report(health_pb2.HealthCheckResponse.SERVING)
        on_ready(bound, engine)
        await stopping.wait()
        await checks.enter_graceful_shutdown()
    finally:
        await server.stop(_GRACE_S)
    engine.close()
