"""Does an action once, however often the browser sends it under the same Idempotency-Key.

The first request to save a receipt does the work, and the others get its answer. An answer can hold a new API key or
an end user's words, so it is encrypted with the browser's key, of which the server keeps only a digest.
"""

import base64
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from cryptography.fernet import Fernet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from callboard.accounts.models import Person, Receipt
from callboard.builder import translating
from tools.base.errors import Conflict, Refusal
from tools.base.phrases import t, translated
from workflows.api.json_api import error_response
from workflows.runtime.store import database

KEPT = timedelta(hours=24)
WAIT_SECONDS, POLL_SECONDS = 60, 0.1
CRASHED = t("This met an internal error, and may have taken effect. The server's log has the cause.")


def respond(request: HttpRequest, person: Person, key: str, act: Callable[[], HttpResponse]) -> HttpResponse:
    def derived(purpose: str, text: bytes = b"") -> bytes:
        # Someone whose access was changed must not be able to fetch an answer that they were given before.
        salt = f"callboard.{purpose}.{person.id}.{person.role}.{person.access_changes}"
        return salted_hmac(salt, text, key, algorithm="sha256").digest()

    cipher = Fernet(base64.urlsafe_b64encode(derived("answer")))
    asked = derived("request", f"{request.method} {request.get_full_path()}\n".encode() + request.body).hex()
    Receipt.objects.filter(created_at__lt=timezone.now() - KEPT).delete()
    receipt, is_first = Receipt.objects.get_or_create(digest=derived("receipt").hex(), defaults={"request": asked})
    if receipt.request != asked:
        raise Refusal(t("This Idempotency-Key was already used for another request."))
    if not is_first:
        answer = cipher.decrypt(_awaited_answer(receipt))
        return HttpResponse(answer, status=receipt.status, content_type="application/json; charset=utf-8")
    response = error_response(500, translated(CRASHED, translating.language_of(request)))
    try:
        response = act()
    finally:
        receipt.status, receipt.answer = response.status_code, cipher.encrypt(response.content)
        with suppress(*database.UNAVAILABLE):  # the action is done, so its answer must go out all the same
            receipt.save(update_fields=["status", "answer"])
    return response


def _awaited_answer(receipt: Receipt) -> bytes:
    deadline = time.monotonic() + WAIT_SECONDS
    while receipt.answer is None:
        if time.monotonic() > deadline:
            raise Conflict(t("This was already sent, and has given no answer. Check whether it took effect."))
        time.sleep(POLL_SECONDS)
        receipt.refresh_from_db()
    return bytes(receipt.answer)
