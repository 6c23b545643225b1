"""Messages and progress. They go to standard error, which keeps standard output for results."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def printable(text: str) -> str:
    """Spell out control characters, so that a file's name cannot drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def show(text: str) -> None:
    """Write a result for a person to read."""
    print(printable(text), flush=True)


def show_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Write columns: the first flush left, and the others flush right."""
    first, *widths = (max(map(len, column)) for column in zip(header, *rows, strict=True))
    for name, *cells in (header, *rows):
        show("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip())


class Notices(logging.Handler):
    """Says what swath's own code logs."""

    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def progress(
    items: Iterable[Item], label: str, total: int | None, done: Callable[[Item], int] | None = None
) -> Iterator[Item]:
    """Yield the items under a bar, on a terminal. `done` gives the count that an item reaches."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        disable=not sys.stderr.isatty(),
        redirect_stdout=sys.stdout.isatty(),  # a pipe or a file must keep its output
    ) as bar:
        task = bar.add_task(label, total=total)
        for count, item in enumerate(items, 1):
            yield item
            bar.update(task, completed=done(item) if done else count)
