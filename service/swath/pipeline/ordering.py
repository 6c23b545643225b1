"""The two ways to answer a stream in process: every frame in order, or always the newest."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import replace

from swath.frames import Frame
from swath.results import Result

Submit = Callable[[Frame], Future[Result]]


def lossless(
    frames: Iterable[Frame], submit: Submit, size: int
) -> Iterator[tuple[Frame, Future[Result]]]:
    """Keep `size` frames in work. Those read before the source fails are still yielded."""
    window: deque[tuple[Frame, Future[Result]]] = deque()
    source, failure = iter(frames), None
    try:
        while True:
            try:
                frame = next(source)
            except StopIteration:
                break
            except Exception as error:
                failure = error
                break
            window.append((frame, submit(frame)))
            while window and (len(window) >= size or window[0][1].done()):
                yield window.popleft()
        while window:
            yield window.popleft()
    finally:
        for _, future in window:
            future.cancel()
    if failure:
        raise failure


def live(frames: Iterable[Frame], submit: Submit) -> Iterator[tuple[Frame, Future[Result] | None]]:
    """Read on a thread, and work on the newest frame. One that it displaces loses its image."""
    changed, stopped = threading.Condition(), threading.Event()
    waiting, dropped, ending = list[Frame](), deque[Frame](), list[Exception | None]()

    def read() -> None:
        failure = None
        try:
            for frame in frames:
                with changed:
                    dropped.extend(replace(older, image=b"") for older in waiting)
                    waiting[:] = [frame]
                    changed.notify()
                if stopped.is_set():
                    break
        except Exception as error:
            failure = error
        with changed:
            ending.append(failure)
            changed.notify()

    threading.Thread(target=read, name="swath-source", daemon=True).start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: waiting or ending)
                if not waiting:
                    break
                frame, displaced = waiting.pop(), len(dropped)
            future = submit(frame)
            for _ in range(displaced):
                yield dropped.popleft(), None
            yield frame, future
    finally:
        stopped.set()
    if ending[0]:
        raise ending[0]
