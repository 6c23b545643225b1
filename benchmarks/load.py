"""One run of swath's own load tester, on (image, pose) pairs."""

from swath import Credentials, Frame
from swath.loadtest.drones import Load
from swath.loadtest.figures import Target
from swath.loadtest.run import LoadTest
from swath.loadtest.workload import Workload, packed

SECONDS, TARGET = 20, Target(p99_ms=2000)


def measure(address, frames, mode, streams, total_fps, credentials=None, seconds=SECONDS):
    workload = Workload(packed(Frame(*frame) for frame in frames), streams / total_fps, "")
    load = Load(streams, seconds, mode, TARGET.p99_ms / 1000)
    test = LoadTest(address, credentials or Credentials(), workload, load, TARGET)
    test.warm_up()
    return test.measure(streams)
