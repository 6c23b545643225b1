"""Fuzz one of swath's parsers, guided by coverage. Needs `.venv-dev`, with atheris added.

usage: .venv-dev/bin/python scripts/fuzz.py TARGET SECONDS
The targets are in tests/support/fuzzing.py. An input that crashes or hangs is written to a file.
"""

import random
import sys
import tempfile
from functools import partial
from pathlib import Path

import atheris
from environment import ROOT

sys.path.insert(0, str(ROOT))
PARSERS = ["swath.telemetry", "swath.tables", "swath.rpc.wire", "swath.imaging.decode"]
PARSERS += ["swath.model.card", "swath.server.settings", "swath.pose", "swath_models.labels"]
from tests.support import fuzzing  # noqa: E402

for name, module in list(sys.modules.items()):  # not Numba's functions, which it must compile
    if name.startswith(tuple(PARSERS)):
        members = [*vars(module).values()]
        members += [m for kind in members if isinstance(kind, type) for m in vars(kind).values()]
        for member in members:
            if hasattr(member, "__code__") and member.__module__ == name:
                atheris.instrument_func(member)


def mutate(data, max_size, seed):
    rng = random.Random(seed)
    own = rng.random() < 0.4
    return fuzzing.mutate(data, rng)[:max_size] if own else atheris.Mutate(data, max_size)


target, seconds = sys.argv[1:]
with tempfile.TemporaryDirectory() as corpus:
    for number, seed in enumerate(fuzzing.TARGETS[target][1]()):
        Path(corpus, str(number)).write_bytes(seed)
        fuzzing.attempt(target, seed)  # loading and compiling are no hang
    flags = [f"-max_total_time={seconds}", "-timeout=5", "-max_len=20000", "-len_control=0", corpus]
    run = partial(fuzzing.attempt, target)
    atheris.Setup([sys.argv[0], *flags], lambda data: run(data) and None, custom_mutator=mutate)
    atheris.Fuzz()
