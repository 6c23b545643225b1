"""Tells a feed's address from a file's name, and hides the secrets in it."""

import re


def is_feed(name: str) -> bool:
    return bool(re.match(r"\w{2,}://|camera:|/dev/video\d+$", name))


def shown_name(address: str) -> str:
    """
    >>> shown_name("rtsp://pilot:p@ss/word@10.0.0.2:8554/live?token=abc")
    'rtsp://10.0.0.2:8554/live'
    >>> shown_name("rtsp://10.0.0.2/user=admin&password=abc&channel=1")
    'rtsp://10.0.0.2/user=admin&password=***'
    """
    address = re.sub(r"://.*@", "://", address, flags=re.DOTALL).partition("?")[0]
    return re.sub(r"(?is)((?:pass\w*|pwd|token|key)=).*", r"\1***", address)
