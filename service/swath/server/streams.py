"""The two stream modes. Both answer each request exactly once, with bounded queues.

`work` is given a function that returns its request, so that a live stream can hand over the one
that is newest when the work really starts. Reading pauses while `window` requests are unanswered.
Work never waits for sending, so a client that stops reading ends up holding no frame.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from typing import Any, Protocol, TypeVar


class Asked(Protocol):
    is_wanted: bool
    """If not, it is answered as dropped."""
    is_kept: bool
    """A live stream may not drop it."""


Request = TypeVar("Request", bound=Asked)
Response = TypeVar("Response")


async def first_of(*futures: "asyncio.Future[Any]", within_s: float | None = None) -> None:
    await asyncio.wait(futures, timeout=within_s, return_when=asyncio.FIRST_COMPLETED)


async def _together(*loops: Coroutine[Any, Any, None]) -> None:
    """Run the loops to their ends; if one fails or the caller is cancelled, stop them all."""
    tasks = [asyncio.ensure_future(loop) for loop in loops]
    try:
        await asyncio.gather(*tasks)
    finally:
        _cancel(tasks)


def _cancel(tasks: Iterable["asyncio.Future[Any]"]) -> None:
    for task in list(tasks):
        task.cancel()


async def lossless(
    requests: AsyncIterator[Request],
    work: Callable[[Callable[[], Request]], Awaitable[Response]],
    send: Callable[[Response], Awaitable[None]],
    dropped: Callable[[Request], Response],
    window: int,
) -> None:
    """Work on every request, and answer in order."""
    room = asyncio.Semaphore(window)
    ordered: asyncio.Queue[asyncio.Future[Response] | None] = asyncio.Queue()
    working: set[asyncio.Future[Response]] = set()

    async def answer(request: Request) -> Response:
        return await work(lambda: request) if request.is_wanted else dropped(request)

    async def read() -> None:
        await room.acquire()
        async for request in requests:
            working.add(task := asyncio.ensure_future(answer(request)))
            task.add_done_callback(working.discard)
            ordered.put_nowait(task)
            await room.acquire()
        ordered.put_nowait(None)

    async def write() -> None:
        while task := await ordered.get():
            await send(await task)
            room.release()

    try:
        await _together(read(), write())
    finally:
        _cancel(working)


async def live(
    requests: AsyncIterator[Request],
    work: Callable[[Callable[[], Request]], Awaitable[Response]],
    send: Callable[[Response], Awaitable[None]],
    dropped: Callable[[Request], Response],
    window: int,
) -> None:
    """Work on one request at a time, always the newest. The others are `dropped`."""
    room, taken = asyncio.Semaphore(window), asyncio.Event()
    waiting: list[Request] = []
    arrivals: asyncio.Queue[bool] = asyncio.Queue()
    answers: asyncio.Queue[Response | None] = asyncio.Queue()

    def take() -> Request:
        taken.set()
        return waiting.pop()

    async def read() -> None:
        await room.acquire()
        async for request in requests:
            if not request.is_wanted:
                answers.put_nowait(dropped(request))
            elif waiting:
                answers.put_nowait(dropped(waiting[0]))
                waiting[0] = request
            else:
                waiting.append(request)
                arrivals.put_nowait(True)
            if request.is_wanted and request.is_kept:
                taken.clear()
                await taken.wait()
            await room.acquire()
        arrivals.put_nowait(False)

    async def process() -> None:
        while await arrivals.get():
            answers.put_nowait(await work(take))
        answers.put_nowait(None)

    async def write() -> None:
        while (response := await answers.get()) is not None:
            await send(response)
            room.release()

    await _together(read(), process(), write())
