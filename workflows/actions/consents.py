"""A person's consent at an OAuth provider, from the Connect button to the stored tokens.

Whoever finishes a consent must be whoever began it. Otherwise a user could forward the provider's link to a victim,
and have the victim's account connected as their own. There are two ways to make sure of that:

- In a browser, a signed-in page gets a *ticket*, and posts it from a new tab. That tab gets a cookie, without which the
  provider's answer is refused. A link cannot stand in for that post, as only Callboard's own pages can make it.
- A server with a key begins the consent itself. The provider's answer goes back to it, sealed, through its user's
  browser, and it then says who is signed in there.
"""

import secrets as random
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

import httpx2
from cryptography.fernet import InvalidToken
from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from tools import secrets
from tools.base.errors import Conflict, Forbidden, NotFound, Refusal, TooMany
from tools.base.phrases import t
from tools.base.values import Json, dump, fingerprint, load
from tools.connections.service import Service
from tools.http import egress
from workflows.actions import audit, runs
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine.steps import StepKind
from workflows.models import Audience, OAuthRecord, Run, Status
from workflows.runtime.store import connections, journal, lifecycle, plans, waits
from workflows.runtime.store.connections import Holder
from workflows.runtime.worker import consent_calls, worker_calls

CONSENT_WITHIN = timedelta(minutes=30)
MAX_CONSENTS = 20  # in that time, for one holder at one service

_CONSENT = "consent/"
_EXPIRED = t("This request to connect has expired, or was already used. Go back, and press Connect again.")
_SOMEONE_ELSE = t(
    "Nothing was connected, as this request was begun in another browser or by someone else. "
    "If you were sent a link to it, do not follow such links."
)


class Cookie(NamedTuple):
    name: str
    value: str
    is_secure: bool


def ticket_for_a_wait(principal: Principal, run_id: UUID, step_id: UUID) -> str:
    """It lasts as long as the wait."""
    return _sealed("ticket", _intent_of_a_wait(principal, run_id, step_id), waits.ANSWER_WITHIN)


def ticket_for_a_service(principal: Principal, service: Service, unsaved: dict[str, str]) -> str:
    """For everyone's account or, where each user has their own, for the one that this person's tests use."""
    holder = holder_for(principal, service)
    return _sealed("ticket", _intent(principal, service, holder) | {"secrets": unsaved})


def holder_for(principal: Principal, service: Service) -> Holder:
    principal.require(Permission.MANAGE_TOOLS)
    if service.account == "client":
        raise Refusal(t("This server signs in with its client ID and secret, so there is no account to connect."))
    if service.account == "shared":
        return connections.EVERYONE
    if not principal.holder:
        raise Refusal(t("Only a person who is signed in to the builder has an account of their own to connect."))
    return principal.holder


def begin_in_a_browser(ticket: str, site: str) -> tuple[str, Cookie]:
    """The provider's page, and the cookie to give the browser. This waits for a worker."""
    intent = _unsealed("ticket", ticket)
    if "wait" in intent and not waits.open_for(Audience.USER).filter(id=intent["wait"]).exists():
        raise Conflict(_EXPIRED)
    url, consent = _begin(intent | {"site": site})
    return url, _cookie_of(consent)


def begin_for_a_server(principal: Principal, run_id: UUID, step_id: UUID, return_url: str) -> str:
    """The provider's page, from which the user comes back to `return_url`. This waits for a worker."""
    intent = _intent_of_a_wait(principal, run_id, step_id)
    try:
        egress.origin_of(return_url)
    except ValueError as error:
        raise Refusal(t("{place}: {message}", place="return_url", message=error)) from None
    return _begin(intent | {"site": settings.PUBLIC_URL, "return_url": return_url})[0]


def answer(path: str, state: str, cookies: Mapping[str, str]) -> tuple[str, str | None]:
    """Takes the provider's answer, which a browser has brought to `path`. This waits for a worker.

    Returns the service's name and, if a server began the consent, the address to send the browser on to.
    """
    consent = _consent(state)
    name, callback_url = Service(**consent["service"]).name, consent["site"] + path
    if "return_url" in consent:
        code = _sealed("answer", {"state": state, "callback_url": callback_url})
        return name, str(httpx2.URL(consent["return_url"]).copy_set_param("callboard_code", code))
    cookie = _cookie_of(consent)
    if not constant_time_compare(cookies.get(cookie.name, ""), cookie.value):
        raise _refused_for_good(state)
    _finish(consent, callback_url)
    return name, None


def finish_for_a_server(principal: Principal, code: str, user_id: str) -> Run:
    """`user_id` is who is signed in at the server, in the browser that brought the code. This waits for a worker."""
    principal.require(Permission.RUN)
    given = _unsealed("answer", code)
    consent = _consent(given["state"])
    run = runs.get(principal, UUID(consent["run"]))
    if user_id != run.conversation.user_id:
        raise _refused_for_good(given["state"])
    _finish(consent, given["callback_url"])
    return run


def _intent(principal: Principal, service: Service, holder: Holder) -> dict[str, Json]:
    written = service.model_dump(exclude_defaults=True)
    return {"service": written, "holder": asdict(holder), "by": principal.name, "challenge": None}


def _intent_of_a_wait(principal: Principal, run_id: UUID, step_id: UUID) -> dict[str, Json]:
    principal.require(Permission.RUN, Permission.TEST)
    run = runs.get(principal, run_id)
    wait, holder = run.steps.filter(id=step_id, kind=StepKind.CONNECTION).first(), connections.holder_in(run)
    if not wait or not holder:
        raise NotFound(t("The run has no pending entry {step_id}.", step_id=step_id))
    if holder.tester != principal.person_id:
        raise Forbidden(t("Only the person in the conversation can answer this."))
    if wait.finished_at:
        raise Conflict(t("This was already decided: {decision}.", decision=wait.result["decision"]))
    service = plans.of_release(run.release_id).at(wait.key)[0].tools[wait.request["tool"]].implementation.oauth_service
    assert service
    own = {"run": str(run.id), "wait": str(wait.id), "challenge": wait.request.get("challenge")}
    return _intent(principal, service, holder) | own


def _begin(intent: dict[str, Json]) -> tuple[str, dict[str, Json]]:
    consent: dict[str, Json] = intent | {"browser": random.token_urlsafe()}
    holder, service = Holder(**consent["holder"]), Service(**consent["service"])
    connections.forget_expired()
    if holder.records().filter(service_key=service.key, key__startswith=_CONSENT).count() >= MAX_CONSENTS:
        raise TooMany(t("Too many requests to connect were begun. Try again in half an hour."))
    url, state = worker_calls.send(consent_calls.begin_consent, consent, consent_calls.SECONDS)
    records = connections.Records(holder, service)
    records.replace_now(_key(state), None, dump(consent), int(CONSENT_WITHIN.total_seconds()))
    return url, consent | {"state": state}


def _cookie_of(consent: dict[str, Json]) -> Cookie:
    """Each consent has its own, so that two tabs do not overwrite each other's.

    By the prefix `__Host-`, a browser keeps a neighbouring subdomain from setting it.
    """
    is_secure = consent["site"].startswith("https://")
    name = f"{'__Host-' if is_secure else ''}callboard_consent_{fingerprint(consent['state'])[:12]}"
    return Cookie(name, consent["browser"], is_secure)


def _key(state: str) -> str:
    return _CONSENT + fingerprint(state)


def _consent(state: str) -> dict[str, Json]:
    if not (stored := connections.read(_key(state))):
        raise NotFound(_EXPIRED)
    consent: dict[str, Json] = load(stored)
    return consent | {"state": state}


def _refused_for_good(state: str) -> Forbidden:
    """Ends the consent, so that whoever began it cannot finish it with an answer that they get hold of later."""
    OAuthRecord.objects.filter(key=_key(state)).delete()
    return Forbidden(_SOMEONE_ELSE)


def _finish(consent: dict[str, Json], callback_url: str) -> None:
    """The same answer again changes nothing, as when its page is reloaded."""
    if consent.get("is_finished"):
        return
    worker_calls.send(consent_calls.finish_consent, consent | {"callback_url": callback_url}, consent_calls.SECONDS)
    holder, service = Holder(**consent["holder"]), Service(**consent["service"])
    _let_runs_go_on(holder, service, consent["by"])
    with transaction.atomic():
        holder.records().filter(service_key=service.key, scopes__isnull=False).update(connected_at=timezone.now())
        finished = {name: value for name, value in consent.items() if name != "secrets"} | {"is_finished": True}
        OAuthRecord.objects.filter(key=_key(consent["state"])).update(ciphertext=secrets.encrypt(dump(finished)))
        if holder == connections.EVERYONE:
            by = Principal(name=consent["by"], permissions=frozenset(), slugs=[])
            audit.record(by, "connection.made", service.name)


def _let_runs_go_on(holder: Holder, service: Service, by: str) -> None:
    """Ends the holder's waits for this service, in all their conversations."""
    if holder == connections.EVERYONE:
        return
    theirs: dict[str, Json] = {"run__conversation__tester": holder.tester}
    if not holder.tester:
        theirs |= {"run__conversation__user_id": holder.user_id, "run__release__workflow": holder.workflow_id}
    open_waits = waits.open_for(Audience.USER).filter(kind=StepKind.CONNECTION)
    for found in list(open_waits.filter(**theirs)):
        if found.request["service_key"] == service.key:
            with suppress(Run.DoesNotExist), transaction.atomic():
                run = lifecycle.locked(found.run_id)
                if wait := open_waits.filter(id=found.id).first():
                    journal.store(journal.finish(wait, {"decision": waits.CONNECTED, "by": by}))
                    if run.status == Status.WAITING:
                        lifecycle.enqueue(run)


def _sealed(purpose: str, content: dict[str, Json], lasts: timedelta = CONSENT_WITHIN) -> str:
    return secrets.encrypt(dump([purpose, time.time() + lasts.total_seconds(), content]))


def _unsealed(purpose: str, sealed: str) -> dict[str, Json]:
    with suppress(InvalidToken, ValueError):
        match load(secrets.decrypt(sealed)):
            case [stated, until, dict(content)] if stated == purpose and float(until) > time.time():
                return content
    raise NotFound(_EXPIRED)
