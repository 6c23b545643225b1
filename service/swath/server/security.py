"""TLS, client certificates and the bearer token."""

import hmac
from collections.abc import Awaitable, Callable
from typing import Any

import grpc
from grpc_health.v1 import health

from swath.rpc.secrets import bearer, read_authority, read_identity
from swath.server.metrics import Metrics
from swath.server.settings import Settings


def server_credentials(settings: Settings) -> grpc.ServerCredentials | None:
    if not (identity := read_identity(settings.tls_cert, settings.tls_key)):
        return None
    authority = read_authority(settings.client_ca)
    return grpc.ssl_server_credentials([identity], authority, require_client_auth=bool(authority))


class TokenCheck(grpc.aio.ServerInterceptor):
    """Refuses every call but health that lacks the token, before its request is read."""

    def __init__(self, header: str, metrics: Metrics) -> None:
        self._header, self._metrics = header.encode(), metrics

    async def _refuse(self, _: object, context: "grpc.aio.ServicerContext[Any, Any]") -> None:
        self._metrics.refused.labels("token").inc()
        await context.abort(grpc.StatusCode.UNAUTHENTICATED, "the bearer token is missing or wrong")

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> Any:
        given = str(dict(handler_call_details.invocation_metadata).get("authorization"))
        is_health = handler_call_details.method.startswith(f"/{health.SERVICE_NAME}/")
        if is_health or hmac.compare_digest(given.encode(errors="replace"), self._header):
            return await continuation(handler_call_details)
        return grpc.stream_stream_rpc_method_handler(self._refuse)


def interceptors(settings: Settings, metrics: Metrics) -> list[TokenCheck]:
    token = None if settings.token is None else settings.token.get_secret_value()
    header = bearer(token, settings.token_file)
    return [TokenCheck(header, metrics)] if header else []
