"""A whole load test: warm the server, fly one load or sweep them, and judge the outcome."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from swath.client.connection import Credentials
from swath.errors import InputError
from swath.loadtest.drones import Drone, Load, fly
from swath.loadtest.figures import Figures, Target, summarise
from swath.loadtest.sweep import most_streams
from swath.loadtest.workload import Workload
from swath.model.card import Card

_MOST_FRAMES = 5_000_000


class LoadTest:
    def __init__(
        self, address: str, credentials: Credentials, workload: Workload, load: Load, target: Target
    ) -> None:
        if workload.is_video and load.mode == "single":
            raise InputError("a video goes in a stream: use --mode live or lossless")
        if load.streams * load.seconds / workload.interval_s > _MOST_FRAMES:
            raise InputError(f"a run is at most {_MOST_FRAMES:,} frames; shorten --seconds")
        self._server, self._workload = (address, credentials), workload
        self._load, self._target = load, target
        self.runs: list[Figures] = []

    def warm_up(self) -> str:
        """Return what the server runs."""

        async def warm() -> str:
            drone = Drone(self._server[0], credentials=self._server[1])
            async with drone:
                model = await drone.model()
                await drone.warm_up(self._workload)
            return f"{Card.model_validate_json(model.card_json).name} on {model.backend}"

        return asyncio.run(warm())

    def measure(self, streams: int) -> Figures:
        load = replace(self._load, streams=streams)
        run = summarise(asyncio.run(fly(*self._server, self._workload, load)), load, self._target)
        self.runs = sorted([*self.runs, run], key=lambda each: each.streams)
        return run

    def sweep(self, on_run: Callable[[Figures], None]) -> int:
        def meets(streams: int) -> bool:
            on_run(run := self.measure(streams))
            return not run.misses(self._target)

        return most_streams(meets, self._load.streams)

    def verdict(self, most: int | None) -> list[str]:
        """Say what was found: after a sweep, by the first load that missed the target."""
        run = next((each for each in self.runs if each.streams > (most or 0)), self.runs[-1])
        misses, lines = "; ".join(run.misses(self._target)), []
        if most is not None:
            bound = "at least " * (run.generator_was_limit or not misses)
            lines.append(f"the server carries {bound}{most} stream{'s' * (most != 1)}")
        lines.append(f"with {run.streams}: {misses or 'the target is met'}")
        if run.generator_was_limit:
            lag_ms, busy = run.generator.values()
            lines.append(
                f"the generator itself was the limit there: its timers ran up to {lag_ms:.0f} ms "
                f"late and it was {busy:.0%} busy; run it on other cores or another machine"
            )
        return lines
