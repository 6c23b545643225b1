"""What both clients share: credentials, the channel's options, errors, and when to try again."""

import logging
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

import grpc

from swath.errors import InputError, ServerError, SwathError
from swath.imaging.decode import Image, named
from swath.pose import checked_number
from swath.rpc import wire
from swath.rpc.address import DEFAULT_ADDRESS, is_loopback
from swath.rpc.secrets import bearer, read_authority, read_identity
from swath.v1.swath_pb2_grpc import SwathStub

_Code = grpc.StatusCode
_OPTIONS = wire.KEEPALIVE | {
    "grpc.max_receive_message_length": -1,
    # Connect to the address given and nowhere else: no proxy, no look-up of a service config.
    "grpc.enable_http_proxy": 0,
    "grpc.service_config_disable_resolution": 1,
    # gRPC would otherwise keep its own copy of each frame in case it has to send it again.
    "grpc.enable_retries": 0,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 2000,
    "grpc.dns_min_time_between_resolutions_ms": 1000,
    "grpc.use_local_subchannel_pool": 1,  # a server shares its time between connections
}
_BROKEN = (_Code.UNAVAILABLE, _Code.CANCELLED, _Code.INTERNAL, _Code.UNKNOWN)
"""What a stream ends with when its server goes, directly or behind a proxy."""
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.05, 2.0
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Credentials:
    """`ca`, or `cert` with `key`, turn TLS on. With `tls` alone, public authorities are trusted."""

    token: str | None = field(default=None, repr=False)
    token_file: str | PathLike[str] | None = None
    tls: bool = False
    ca: str | PathLike[str] | None = None
    cert: str | PathLike[str] | None = None
    key: str | PathLike[str] | None = None
    insecure: bool = False
    """Send the token beyond loopback even without TLS."""


class Retries:
    """Pauses that double, from a failure until the next success or the end of the patience."""

    def __init__(self, address: str, patience_s: float) -> None:
        self._address, self._patience_s = address, patience_s
        self._failed_s: float | None = None
        self._tried_s, self._pause_s = 0.0, _FIRST_PAUSE_S

    @property
    def is_failing(self) -> bool:
        return self._failed_s is not None

    def succeeded(self) -> None:
        if self.is_failing:
            _log.info("%s: connected again", self._address)
        self._failed_s = None

    def pause_s(self) -> float | None:
        """Return how long to wait after a failure, or None to give up."""
        now_s = time.monotonic()
        if not self._patience_s:
            return None
        if self._failed_s is None or now_s - self._tried_s > self._patience_s:
            self._failed_s, self._pause_s = now_s, _FIRST_PAUSE_S
            _log.info("%s: the connection broke; trying again", self._address)
        elif now_s - self._failed_s >= self._patience_s:
            return None
        pause_s = self._pause_s * random.uniform(0.5, 1)
        self._tried_s, self._pause_s = now_s + pause_s, min(2 * self._pause_s, _LONGEST_PAUSE_S)
        return pause_s


class Connection:
    """`timeout_s` bounds each call other than a stream. `reconnect_s` is how long a server that
    has answered before is waited for; 0 is not at all.
    """

    _grpc: ModuleType

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        timeout_s: float | None = 60,
        reconnect_s: float = 60,
        credentials: Credentials | None = None,
    ) -> None:
        self.address, self._timeout_s, self._has_answered = address, timeout_s, False
        self._is_closed = False
        self._reconnect_s = checked_number("reconnect_s", reconnect_s, 0, 1e9)
        self._channel = self._open(credentials or Credentials())
        self._stub = SwathStub(self._channel)
        # Requests go as bytes, so that one can be sent again as it is.
        self._detect = self._channel.unary_unary(f"/{wire.SERVICE_NAME}/Detect")
        self._stream = self._channel.stream_stream(f"/{wire.SERVICE_NAME}/Stream")

    def _open(self, given: Credentials) -> Any:
        token_file, ca, cert, key = (
            Path(path) if path else None
            for path in (given.token_file, given.ca, given.cert, given.key)
        )
        is_local, header = is_loopback(self.address), bearer(given.token, token_file)
        self._metadata = (("authorization", header),) if header else ()
        identity, options = read_identity(cert, key), list(_OPTIONS.items())
        self._has_tls = bool(given.tls or ca or identity)
        if self._has_tls:
            tls = grpc.ssl_channel_credentials(read_authority(ca), *identity or ())
            return self._grpc.secure_channel(self.address, tls, options)
        if header and not (is_local or given.insecure):
            raise InputError(
                f"the token would go to {self.address} in the clear; "
                "use --tls or --ca, or on a network that you trust --insecure"
            )
        return self._grpc.insecure_channel(self.address, options)

    def _retries(self) -> Retries:
        return Retries(self.address, self._reconnect_s)

    def _after_call(self, error: Any, retries: Retries, started_s: float) -> float:
        """Return the pause before a failed call is made again, or raise its error."""
        may_retry = self._has_answered and error.code() in (_Code.UNAVAILABLE, _Code.CANCELLED)
        pause_s = retries.pause_s() if may_retry else None
        if pause_s is None or self._left_s(started_s - pause_s) == 0:
            raise error
        return pause_s

    def _left_s(self, started_s: float) -> float | None:
        if self._timeout_s is None:
            return None
        return max(0.0, started_s + self._timeout_s - time.monotonic())

    def _after_break(self, error: Any, retries: Retries) -> float:
        """Return the pause before a broken stream is opened again, or raise its error."""
        is_full = retries.is_failing and error.details() == wire.TOO_MANY_CALLS
        is_broken = error.code() in _BROKEN or is_full
        if self._is_closed or not is_broken or (pause_s := retries.pause_s()) is None:
            raise error
        return pause_s

    @contextmanager
    def _plain_errors(self, image: Image | None = None) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            raise named(self._translate(error.code(), error.details() or ""), image) from None
        except SwathError as error:
            if image is None:
                raise
            raise named(error, image) from None

    def _translate(self, code: grpc.StatusCode, details: str) -> SwathError:
        if code in (_Code.UNAVAILABLE, _Code.UNIMPLEMENTED):
            hint = "check its certificate" if self._has_tls else "if it has TLS, give --tls or --ca"
            return ServerError(
                f"no swath server answers at {self.address}; "
                f"start one with `swath serve`, or {hint} ({details})"
            )
        if code == _Code.DEADLINE_EXCEEDED:
            return ServerError(f"{self.address} did not answer within {self._timeout_s} s")
        if code == _Code.UNAUTHENTICATED or details == wire.TOO_MANY_CALLS:
            return ServerError(f"{self.address} refused the call: {details}")
        return wire.error_of(code.value[0], details)
