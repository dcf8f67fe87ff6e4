"""The settings that name another server, and a client for it."""

import json
import math
import os
from typing import Any
from urllib.parse import urlsplit

from course.errors import CourseError
from course.model.clients.adapting import AdaptingClient
from course.model.clients.sdk import SettingNames, make_client
from course.model.environment import is_loopback

DEFAULT_TIMEOUT = 120.0


def client_for(address: str) -> AdaptingClient:
    return open_client(address, os.environ.get("COURSE_API_KEY", ""), _options(), _timeout(), SettingNames())


def open_client(address: str, key: str, options: dict[str, Any], timeout: float, names: SettingNames) -> AdaptingClient:
    if not _is_web_address(address):
        raise CourseError(f"{names.address} is not a web address. Set it to one like http://127.0.0.1:8000/v1.")
    if not (key.strip().isascii() and key.strip().isprintable()):
        raise CourseError(f"{names.key} holds a character that no key has. Copy the key again.")
    is_far = not is_loopback(address)
    client = make_client(AdaptingClient, address, key.strip() or "none", timeout=timeout, retries=2, use_proxy=is_far)
    client.fixed_options, client.names = options, names
    return client


def _options() -> dict[str, Any]:
    try:
        options = json.loads(os.environ.get("COURSE_API_OPTIONS", "").strip() or "{}")
    except ValueError:
        options = None
    if not isinstance(options, dict):
        raise CourseError('COURSE_API_OPTIONS must be a JSON object, such as {"reasoning_effort": "none"}, or unset.')
    return options


def _is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and address.isprintable()
    except ValueError:
        return False


def _timeout() -> float:
    text = os.environ.get("COURSE_TIMEOUT", "").strip()
    try:
        seconds = float(text or DEFAULT_TIMEOUT)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= 86_400:
        raise CourseError(f"COURSE_TIMEOUT is {text!r}. Set it to a number of seconds, up to a day, or unset it.")
    return seconds
