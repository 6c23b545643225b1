"""Finds the most streams that meet a target."""

from collections.abc import Callable

MOST_STREAMS = 1024


def most_streams(meets: Callable[[int], bool], first: int) -> int:
    """Double until the target is missed, then halve the gap; down to 1, or to 5 % of the count.

    >>> [most_streams(lambda n: n <= limit, 4) for limit in (0, 1, 5, 13, 10**6)]
    [0, 1, 5, 13, 1024]
    """
    met, missed, streams = 0, MOST_STREAMS + 1, first
    while missed - met > max(1, met // 20):
        met, missed = (streams, missed) if meets(streams) else (met, streams)
        is_open = missed > MOST_STREAMS
        streams = min(2 * met, MOST_STREAMS) if is_open else (met + missed) // 2
    return met
