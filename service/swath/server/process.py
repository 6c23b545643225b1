"""A server in a child process, for the demo, the load tester, tests and benchmarks."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

from swath.errors import ServerError

_QUIET = ("--log-level", "warning", "--log-format", "text")


class ServerProcess(NamedTuple):
    address: str
    process: "subprocess.Popen[str]"


@contextmanager
def server_process(
    *options: object, log: IO[Any] | None = None, launcher: Sequence[str] = ()
) -> Iterator[ServerProcess]:
    """Run `swath serve` with `options` on a free loopback port, and yield it once it is warm.

    It takes none of the variables that are meant for the user's own server, but the cache's.
    """
    command = [*launcher, sys.executable, "-m", "swath", "serve", "--listen", "127.0.0.1:0"]
    command += [*(() if log else _QUIET), *map(str, options)]
    env = {k: v for k, v in os.environ.items() if k[:6] != "SWATH_" or k == "SWATH_CACHE_DIR"}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=log, text=True, env=env
    ) as process:
        assert process.stdout is not None
        try:
            ready = re.match(r"listening on (\S+):", process.stdout.readline())
            if not ready:
                raise ServerError("the server did not start")
            yield ServerProcess(ready[1], process)
        finally:
            process.terminate()
