"""Cursors for lists that put the newest first. A cursor marks a place, so new rows do not shift the pages."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

from django.db.models import Q

from tools.base.errors import Refusal
from tools.base.phrases import t
from workflows.models import Conversation, Run

NEWEST = ("-created_at", "-id")

_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


def cursor_at(last: Run | Conversation) -> str:
    return f"{(last.created_at - _EPOCH) // _MICROSECOND}-{last.id.hex}"


def after(cursor: str) -> Q:
    if not cursor:
        return Q()
    try:
        microseconds, last_id = cursor.split("-")
        at = _EPOCH + int(microseconds) * _MICROSECOND
        return Q(created_at__lte=at) & (Q(created_at__lt=at) | Q(id__lt=UUID(last_id)))
    except (ValueError, OverflowError):
        raise Refusal(t("The cursor must be the `next` of an earlier page.")) from None
