"""Uploading a file, giving it to a run, and fetching it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from hashlib import file_digest
from typing import IO, Any, cast
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import Count, Q, Sum
from django.utils import timezone
from django.utils.crypto import salted_hmac

from tools import files as tools_files
from tools.base.errors import Busy, Forbidden, NotFound, Refusal, TooLarge, TooMany, Unavailable
from tools.base.parts import FilePart
from tools.base.phrases import t
from tools.base.values import Json, clean_text, fingerprint
from workflows.actions import quotas, releases
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine.file_settings import MAX_FILES, MB, FileSettings
from workflows.engine.graph import Graph
from workflows.files import naming, records, storage
from workflows.models import File, FileUse, Run, Workflow
from workflows.runtime.store import plans, rates

VISITORS_DAILY_FILES = 100
NOT_ALLOWED = t("This chat does not take files.")
TOO_MANY = t("A message can bring at most {limit} files.", limit=MAX_FILES)


class WrongType(Refusal):
    status = 415


def _require_running(principal: Principal) -> None:
    """A person in the builder only ever runs tests."""
    principal.require(Permission.TEST if principal.person_id else Permission.RUN)


def is_open_to_uploads(graph: Graph) -> bool:
    """Whether the workflow's chat takes files: with messages, or in a form."""
    forms = (node.config for _, node in graph.walk() if node.kind in ("start", "ask"))
    return graph.files.allowed or any(map(tools_files.takes_files, forms))


def graph_for(principal: Principal, slug: str) -> Graph:
    """The graph whose settings bind this principal's files. A person in the builder only ever talks to the draft."""
    _require_running(principal)
    if principal.person_id:
        return releases.draft_plan(releases.workflow_named(principal, slug)).graph
    if not principal.reaches(slug):
        raise Forbidden(t("This key is limited to other workflows than {slug}.", slug=clean_text(slug)))
    return plans.of_release(releases.live_id_of(releases.workflow_to_run(principal, slug))).graph


def upload(
    principal: Principal, slug: str, name: str, body: IO[bytes], declared_type: str = "", once_for: str | None = None
) -> File:
    """Stores a file. It waits for the storage, so call it through `database.aside`.

    A key may leave the slug blank, and gets the default limits. With `once_for`, a user's id, the same file from that
    user is stored only once.
    """
    _require_running(principal)
    graph = graph_for(principal, slug) if slug or principal.visitor else None
    if graph and principal.visitor and not is_open_to_uploads(graph):
        raise Forbidden(NOT_ALLOWED)
    settings, size = graph.files if graph else FileSettings(), body.seek(0, os.SEEK_END)
    body.seek(0)
    file = records.new(name, body.read(records.HEAD), size, declared_type)
    file.uploader, file.address = principal.name, quotas.address_of(principal)
    _check(principal, settings, file)
    if once_for is not None:
        body.seek(0)
        same = fingerprint(principal.name, once_for, file.name, file_digest(cast(Any, body), "sha256").hexdigest())
        file.id = records.id_from(salted_hmac("callboard.file", same, algorithm="sha256").digest())
    with suppress(IntegrityError), transaction.atomic():  # another request has brought the same file
        if principal.visitor:
            _keep_to_the_quota(principal.visitor.slug, settings, file)
        file.save(force_insert=True)
    return _with_its_bytes(File.objects.get(id=file.id), body, is_shared=once_for is not None)


def _with_its_bytes(file: File, body: IO[bytes], *, is_shared: bool) -> File:
    try:
        if not (is_shared and storage.exists(str(file.stored))):
            body.seek(0)
            storage.save(str(file.stored), body)
    except Unavailable as error:
        if not is_shared:  # so that it does not count towards a quota
            records.delete_unused(File.objects.filter(id=file.id))
        raise Busy(str(error)) from None
    return file


def _check(principal: Principal, settings: FileSettings, file: File) -> None:
    if not file.size:
        raise Refusal(t("The file {name} is empty.", name=file.name))
    if file.size > settings.max_bytes:
        raise TooLarge(t("The file {name} is larger than {limit:g} MB.", name=file.name, limit=settings.max_mb))
    types = settings.types_in_a_chat if principal.visitor or principal.person_id else settings.types
    if types and not naming.is_among(types, file.name, file.media_type):
        raise WrongType(
            t("The file {name} is not of a type that is taken here: {types}", name=file.name, types=", ".join(types))
        )


def _keep_to_the_quota(slug: str, settings: FileSettings, file: File) -> None:
    """An anonymous visitor can always ask for a new identity, so their address is counted too."""
    # The lock makes uploads that arrive together count each other.
    Workflow.objects.filter(slug=slug).select_for_update(no_key=True).values_list("id").first()
    recent = File.objects.filter(created_at__gt=timezone.now() - timedelta(days=1))
    shares = [(Q(uploader=file.uploader), 1)]
    shares += [(Q(address=file.address), rates.USERS_AT_AN_ADDRESS)] if file.address else []
    for whose, times in shares:
        used = recent.filter(whose).aggregate(size=Sum("size", default=0), count=Count("id"))
        if used["size"] + file.size > times * settings.daily_mb * MB or used["count"] >= times * VISITORS_DAILY_FILES:
            raise TooMany(
                t(
                    "Too many files: the limit for a day is {count} files and {size:g} MB.",
                    count=VISITORS_DAILY_FILES,
                    size=settings.daily_mb,
                )
            )


def take(
    principal: Principal, user_id: str, conversation_id: UUID | None, ids: Sequence[str], settings: FileSettings | None
) -> list[FilePart]:
    """Checks that a new run may have these files, and makes them its user's. Call it in the run's transaction.

    Files that are new to the conversation must fit the settings, if any are given.
    """
    _require_running(principal)
    found = File.objects.select_for_update().order_by("id").in_bulk(ids)
    had = already_in(conversation_id, ids)
    for file_id in (each for each in ids if each not in had):
        file = _if_own(principal, user_id, file_id, found.get(file_id))
        if settings:
            _check(principal, settings, file)
    File.objects.filter(id__in=ids, user_id=None).update(user_id=user_id)
    return [found[each].as_part() for each in dict.fromkeys(ids)]


def take_for_an_answer(principal: Principal, run: Run, form: Json, value: Json) -> None:
    """Adds the files in the answer to a form to the run's conversation. Call it in the decision's transaction."""
    if not principal.can(Permission.DECIDE):
        _require_running(principal)
    if ids := tools_files.ids_in(form, value):
        if len(ids) > MAX_FILES:
            raise Refusal(TOO_MANY)
        take(
            principal, run.conversation.user_id, run.conversation_id, ids, plans.of_release(run.release_id).graph.files
        )
        records.link(run.conversation_id, ids)


def own(principal: Principal, user_id: str, file_id: str) -> File:
    """A file that the principal uploaded, and that no other user's run has taken."""
    principal.require(Permission.RUN)
    return _if_own(principal, user_id, file_id, File.objects.filter(id=clean_text(file_id)).first())


def _if_own(principal: Principal, user_id: str, file_id: str, file: File | None) -> File:
    if not file or file.uploader != principal.name or file.user_id not in (None, user_id):
        raise NotFound(t("This user has no file {id}. Upload it again.", id=clean_text(file_id)[:80]))
    return file


def already_in(conversation_id: UUID | None, ids: Sequence[str]) -> set[str]:
    uses = FileUse.objects.filter(conversation=conversation_id, file__in=ids, is_shown=True)
    return set(uses.values_list("file", flat=True)) if conversation_id else set()


def get(principal: Principal, file_id: str) -> File:
    """A file that the principal uploaded, was shown in a conversation of their own, or may see as staff."""
    if principal.can(Permission.VIEW_RUNS) or principal.can(Permission.DECIDE):
        uses = FileUse.objects.filter(principal.within_reach("conversation__release__workflow__slug"))
    else:
        principal.require(Permission.RUN)
        uses = FileUse.objects.filter(conversation__in=principal.conversations(), is_shown=True)
    file = File.objects.filter(id=clean_text(file_id)).first()
    if file and (file.uploader == principal.name or uses.filter(file=file).exists()):
        return file
    raise NotFound(t("There is no such file."))


def opened(principal: Principal, file_id: str) -> tuple[File, IO[bytes]]:
    """It waits for the storage, so call it through `database.aside`."""
    file = get(principal, file_id)
    try:
        return file, storage.opened(str(file.stored))
    except storage.Missing as error:
        raise NotFound(str(error)) from None
    except Unavailable as error:
        raise Busy(str(error)) from None
