"""Keeps environment variables from libraries that would act on them."""

import ipaddress
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit
from urllib.request import getproxies


@contextmanager
def hidden(names: Iterable[str]) -> Iterator[None]:
    values = {name: os.environ.pop(name) for name in list(names) if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(values)


def unused_proxies(address: str) -> list[str]:
    """HTTPS_PROXY outranks ALL_PROXY, yet httpx will not start if it cannot use the latter, as with SOCKS."""
    return ["ALL_PROXY", "all_proxy"] if urlsplit(address).scheme in getproxies() else []


def is_loopback(address: str) -> bool:
    """A proxy cannot reach such an address, and should not see what is sent there."""
    host = urlsplit(address).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
