"""A server in a child process, for the demo, tests and benchmarks."""

import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from swath.errors import ServerError


class ServerProcess(NamedTuple):
    address: str
    process: "subprocess.Popen[str]"


@contextmanager
def server_process(*options: str) -> Iterator[ServerProcess]:
    """Run `swath serve` with `options` on a free loopback port, and yield it once it is warm."""
    command = [sys.executable, "-m", "swath", "serve", "--listen", "127.0.0.1:0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        try:
            ready = re.search(r"127\.0\.0\.1:\d+", process.stdout.readline())
            if not ready:
                raise ServerError("the server did not start")
            yield ServerProcess(ready.group(), process)
        finally:
            process.terminate()
