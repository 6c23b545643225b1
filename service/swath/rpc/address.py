"""Addresses of the form HOST:PORT."""

from swath.errors import InputError

DEFAULT_ADDRESS = "127.0.0.1:50051"


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
        raise InputError(f"{address!r} is not HOST:PORT, such as {DEFAULT_ADDRESS}")
    return host, int(port)
