import asyncio
import socket

import numpy as np
import pytest

import swath


def assert_same(remote, local):
    assert len(local.detections) > 0
    assert (remote.width, remote.pose, remote.plan) == (local.width, local.pose, local.plan)
    for name in ("boxes", "scores", "class_ids", "labels", "ground"):
        ours, theirs = getattr(local.detections, name), getattr(remote.detections, name)
        np.testing.assert_array_equal(theirs, ours, strict=True)


def test_the_client_returns_what_the_detector_does(client, detector, frame, raw_frame):
    for image, options in ((frame.image, {}), (raw_frame.image, {"min_score": 0.6, "gsd_m": 0.12})):
        assert_same(*(each.detect(image, frame.pose, **options) for each in (client, detector)))
    assert (client.card(), client.backend) == (detector.card(), detector.backend)


def test_the_async_client_does_too(server, detector, frame):
    async def frames():
        yield frame
        yield swath.Frame(b"junk")

    async def main():
        async with swath.AsyncClient(server.address) as client:
            assert await client.card() == detector.card()
            streamed = [answer async for answer in client.stream(frames())]
            streamed += [answer async for answer in client.stream([frame], live=True)]
            return await client.detect(frame.image, frame.pose), *streamed

    result, good, bad, live = asyncio.run(main())
    for remote in (result, good.result, live.result):
        assert_same(remote, detector.detect(frame.image, frame.pose))
    assert isinstance(bad.error, swath.InputError)


def test_clients_say_plainly_when_no_server_is_there(car_park):
    async def detect_async(address):
        async with swath.AsyncClient(address) as client:
            await client.detect(car_park)

    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        for attempt in (
            lambda: swath.Client(address).detect(car_park),
            lambda: list(swath.Client(address).stream([swath.Frame(car_park)])),
            lambda: asyncio.run(detect_async(address)),
        ):
            with pytest.raises(swath.ServerError, match=f"no swath server answers at {address}"):
                attempt()


@pytest.mark.parametrize("address", ["localhost", "http://localhost:1", "localhost:70000", ":1"])
def test_a_bad_address_is_refused(address):
    with pytest.raises(swath.InputError, match="HOST:PORT"):
        swath.Client(address)
