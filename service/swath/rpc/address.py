"""Addresses of the form HOST:PORT."""

import ipaddress

from swath.errors import InputError

DEFAULT_ADDRESS = "127.0.0.1:50051"


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or len(port) > 5 or int(port) > 65535:
        raise InputError(f"{address!r} is not HOST:PORT, such as {DEFAULT_ADDRESS}")
    return host, int(port)


def is_loopback(address: str) -> bool:
    """No name but `localhost` counts, whatever it resolves to.

    >>> [is_loopback(a) for a in ("[::1]:1", "localhost:1", "0.0.0.0:1", "127.example.org:1")]
    [True, True, False, False]
    """
    host = split_address(address)[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
