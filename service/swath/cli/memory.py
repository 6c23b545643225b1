"""The heap of a command that handles many large frames."""

import ctypes
import platform

_MALLOC_OPTIONS = {-8: 1, -3: 32 << 20, -1: 128 << 20}
"""glibc's M_ARENA_MAX, M_MMAP_THRESHOLD and M_TRIM_THRESHOLD."""


def tune_malloc() -> None:
    """Keep one heap, not one a thread, and reuse a frame's memory instead of mapping it anew."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)
