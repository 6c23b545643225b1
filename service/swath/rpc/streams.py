"""The two stream modes. Both answer each request exactly once, with bounded queues."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from typing import Any, TypeVar

Request = TypeVar("Request")
Response = TypeVar("Response")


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
    work: Callable[[Request], Awaitable[Response]],
    send: Callable[[Response], Awaitable[None]],
    window: int,
) -> None:
    """Answer in order. Reading pauses while `window` requests are unanswered."""
    room = asyncio.Semaphore(window)
    ordered: asyncio.Queue[asyncio.Future[Response] | None] = asyncio.Queue(window + 1)
    working: set[asyncio.Future[Response]] = set()

    async def read() -> None:
        await room.acquire()
        async for request in requests:
            task = asyncio.ensure_future(work(request))
            del request  # do not hold it while the next one arrives
            working.add(task)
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
    work: Callable[[Request], Awaitable[Response]],
    send: Callable[[Response], Awaitable[None]],
    dropped: Callable[[Request], Response],
    is_wanted: Callable[[Request], bool] = lambda _: True,
) -> None:
    """Work on one request at a time, always the newest. The others are `dropped`."""
    waiting: asyncio.Queue[Request | None] = asyncio.Queue(1)
    sending = asyncio.Lock()

    async def answer(response: Response) -> None:
        async with sending:
            await send(response)

    async def read() -> None:
        async for request in requests:
            displaced: Request | None = request
            if is_wanted(request):
                displaced = waiting.get_nowait() if waiting.full() else None
                waiting.put_nowait(request)
            if displaced is not None:
                await answer(dropped(displaced))
        await waiting.put(None)

    async def process() -> None:
        while (request := await waiting.get()) is not None:
            await answer(await work(request))

    await _together(read(), process())
