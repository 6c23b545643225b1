"""The blocking client."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

import grpc
from typing_extensions import Unpack

from swath.client.connection import Connection
from swath.client.ledger import MOST_UNANSWERED, Ledger
from swath.frames import Answer, Frame, Keywords, Options
from swath.imaging.decode import Image
from swath.model.card import Card
from swath.pose import Pose
from swath.results import Result
from swath.rpc import wire
from swath.v1 import swath_pb2 as pb


class Client(Connection):
    _grpc = grpc

    def _call(self, method: Any, request: object) -> Any:
        retries, start = self._retries(), time.monotonic()
        while True:
            try:
                response = method(request, timeout=self._left_s(start), metadata=self._metadata)
            except grpc.RpcError as error:
                time.sleep(self._after_call(error, retries, start))
            else:
                self._has_answered = True
                return response

    def _model(self) -> pb.Model:
        with self._plain_errors():
            model: pb.Model = self._call(self._stub.GetModel, pb.GetModelRequest())
        return model

    @property
    def backend(self) -> str:
        """What runs the network on the server."""
        return self._model().backend

    def card(self) -> Card:
        return Card.model_validate_json(self._model().card_json)

    def detect(
        self,
        image: Image,
        pose: Pose | None = None,
        **keywords: Unpack[Keywords],
    ) -> Result:
        """As `Detector.detect`. A file is sent as it is, and an array as raw pixels."""
        with self._plain_errors(image):
            request = wire.pack_request(Frame(image, pose), Options(**keywords))
            content = self._call(self._detect, request)
        return wire.unpack_result(pb.DetectResponse.FromString(content).result)

    def stream(
        self,
        frames: Iterable[Frame],
        *,
        live: bool = False,
        **keywords: Unpack[Keywords],
    ) -> Iterator[Answer]:
        """As `Detector.stream`. H.264 and H.265 packets travel as they are."""
        ledger = Ledger(Options(**keywords), live, self._model().max_message_bytes)
        source, retries = iter(frames), self._retries()
        room, reading = threading.Semaphore(MOST_UNANSWERED), threading.Lock()

        def requests(outbox: deque[bytes]) -> Iterator[bytes]:
            """gRPC runs this on a thread. That of a broken call may still be inside the source."""
            while outbox is ledger.outbox:
                if outbox:
                    yield outbox.popleft()
                    continue
                with reading, ledger.guarding_source():
                    if ledger.is_complete and not outbox:
                        return
                    if not outbox and room.acquire() and ledger.outbox is not None:
                        ledger.add(next(source, None))

        call = None
        try:
            while True:
                call = self._stream(requests(ledger.open()), metadata=self._metadata)
                with self._plain_errors():
                    try:
                        for answer in filter(None, map(ledger.answer, call)):
                            retries.succeeded()
                            room.release()
                            if answer.frame.is_wanted:
                                yield answer
                        break
                    except grpc.RpcError as error:
                        if ledger.is_settled:
                            break
                        time.sleep(self._after_break(error, retries))
        finally:
            ledger.outbox = None
            room.release(2)
            if call:
                call.cancel()
        ledger.close()

    def close(self) -> None:
        self._is_closed = True
        self._channel.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
