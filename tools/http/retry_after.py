"""Whether a request that was refused is worth making again, and when."""

import re
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time

import httpx2

PASSING = (429, 502, 503, 504)  # the statuses of a server that is busy or restarting


def of_response(response: httpx2.Response, *, any_status: bool = False) -> float | None:
    """The least seconds to wait, or None if the same request would only be refused again."""
    if response.status_code not in PASSING and not any_status:
        return None
    return seconds(response.headers.get("Retry-After", "")) or 0


def seconds(header: str) -> float | None:
    """Reads a Retry-After header, which holds seconds or a date. None if it holds neither."""
    if re.fullmatch(r"\d{1,9}(?:\.\d+)?", header := header.strip()):
        return float(header)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(header).timestamp() - time(), 0)
    return None
