"""Creating, saving, publishing and deleting a workflow's draft."""

import re
from collections.abc import Iterator
from itertools import count

from django.db import IntegrityError, transaction
from django.dispatch import Signal
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.text import slugify

from tools.base.errors import Conflict, Refusal, Unconfirmed
from tools.base.phrases import join, t
from tools.base.values import Json, dump
from tools.models import ToolVersion
from workflows.actions import audit, dependents, reach, releases
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.actions.rollout import Trial
from workflows.engine.graph import Graph
from workflows.models import FINISHED, ApiKey, Audience, DailyTokens, Release, Run, Status, Workflow, sources_with
from workflows.runtime.store import waits

EMPTY = Graph.model_validate({"slug": "empty", "nodes": [{"id": "start", "kind": "start"}]})

# Sent with the `principal` and the `workflow`, in the transaction that makes it.
created = Signal()


def create(principal: Principal, name: str, like: Graph = EMPTY) -> Workflow:
    """A new draft is never public, whatever it is a copy of."""
    principal.require(Permission.BUILD)
    reach.check_draft(principal, like)
    for slug in slugs_for(principal, re.sub("^[-_]+", "", slugify(name)) or "workflow"):
        draft = _tidy(like.model_copy(update={"slug": slug, "name": name, "public": False}))
        try:
            with transaction.atomic():
                audit.record(principal, "workflow.created", slug)
                workflow = Workflow.objects.create(slug=slug, draft=draft, edited_by=principal.name)
                created.send(Workflow, principal=principal, workflow=workflow)
                return workflow
        except IntegrityError:
            continue
    raise AssertionError


def slugs_for(principal: Principal, stem: str) -> Iterator[str]:
    """The slugs that a new workflow may have, the best first.

    A limited person's have a mark of their own. Otherwise a taken slug would tell them of a workflow that they do not
    reach, and they could take a slug that a tool or a bundle is about to use.
    """
    principal.require(Permission.BUILD)
    if principal.slugs is not None:
        stem = f"{stem[:49]}-{salted_hmac('callboard.slug', principal.name).hexdigest()[:6]}"
    return (f"{stem[:56]}-{number}" if number > 1 else stem[:56] for number in count(1))


@transaction.atomic
def save(principal: Principal, slug: str, revision: int, graph: Graph) -> Workflow:
    principal.require(Permission.BUILD)
    workflow = releases.locked_workflow(principal, slug)
    if graph.slug != slug:
        raise Refusal(t("A workflow's slug cannot be changed."))
    # An unchanged draft skips the revision check, as the client may be repeating a save whose response was lost.
    if dump(_tidy(graph)) != dump(workflow.draft):
        _check_revision(workflow, revision)
        replace(principal, workflow, _tidy(graph))
        audit.record_edit(principal, slug)
    return workflow


def replace(principal: Principal, workflow: Workflow, draft: Json) -> None:
    principal.require(Permission.BUILD)
    if principal.slugs is not None:
        reach.check_draft(principal, graph := Graph.model_validate(draft), workflow)
        reach.set_aside(principal, workflow, graph)
    workflow.draft, workflow.revision = draft, workflow.revision + 1
    workflow.edited_at, workflow.edited_by = timezone.now(), principal.name
    workflow.save()


def publish(principal: Principal, slug: str, revision: int, note: str = "", trial: Trial | None = None) -> Release:
    """Publishes the draft, but only if it is still at `revision`, the one that the person was looking at."""
    principal.require(Permission.PUBLISH)
    workflow = releases.workflow_named(principal, slug)
    _check_revision(workflow, revision)
    reach.check_plan(principal, plan := releases.draft_plan(workflow))
    releases.check(plan)
    with transaction.atomic():
        workflow = releases.locked_workflow(principal, slug)
        _check_revision(workflow, revision)
        return releases.publish(principal, workflow, plan, note, trial)


@transaction.atomic
def delete(principal: Principal, slug: str, *, confirmed: bool = False) -> None:
    """Deletes a workflow with its releases and conversations. Only an admin may delete one that has had real users."""
    principal.require(Permission.BUILD)
    workflow = Workflow.objects.select_for_update().get(id=releases.workflow_named(principal, slug, "id").id)
    runs = Run.objects.filter(release__workflow=workflow)
    real = runs.filter(source__in=sources_with(is_test=False, is_background=False))
    if workflow.live_id:
        raise Conflict(t("Unpublish this workflow before you delete it."))
    if not principal.can(Permission.MANAGE_DATA) and real.exists():
        raise Conflict(t("Only an admin can delete a workflow that has real conversations."))
    with_staff = waits.open_for(Audience.STAFF).filter(run__in=runs)
    if with_staff.exists() or runs.exclude(status__in=(*FINISHED, Status.WAITING)).exists():
        raise Conflict(t("This workflow has a run that is under way or waits for staff. End it under Runs first."))
    if not confirmed and (effects := _on_deleting(principal, slug)):
        raise Unconfirmed(join("\n", effects))
    workflow.delete()
    _untie(principal, slug)
    audit.record(principal, "workflow.deleted", slug)


def _on_deleting(principal: Principal, slug: str) -> list[str]:
    effects, own = releases.on_losing(principal, slug), reach.tools(principal)
    if tools := [row.name for row in dependents.tools_running(slug) if row.name in own]:
        effects.append(
            t("These tools will run no workflow until an admin chooses one: {listed}.", listed=dependents.listed(tools))
        )
    if (
        sleeping := waits.open_for(Audience.SYSTEM)
        .filter(run__release__workflow__slug=slug, run__conversation__tester=None)
        .count()
    ):
        effects.append(t("Waits and reminders that will never come due: {count:,}.", count=sleeping))
    if any(not key.revoked for key in _keys_limited_to(slug)):
        effects.append(t("API keys that are limited to it will not reach a later workflow at the same address."))
    return effects


def _untie(principal: Principal, slug: str) -> None:
    """Detaches API keys, tools and token counts from a deleted workflow, so that a new one with its slug gets none."""
    for key in _keys_limited_to(slug):
        key.workflows.remove(slug)  # a key with an empty list may run no workflow
        key.save(update_fields=["workflows"])
    nowhere = {"config": {"workflow": f"{slug[:54]} (deleted)"}}  # no slug can look like this
    for tool in ToolVersion.add([row.spec | nowhere for row in dependents.tools_running(slug)]):
        audit.record(principal, "tool.saved", tool.name, version=tool.version)
    DailyTokens.objects.filter(slug=slug).delete()


def _keys_limited_to(slug: str) -> list[ApiKey]:
    limited = ApiKey.objects.select_for_update(no_key=True).filter(workflows__isnull=False).order_by("id")
    return [key for key in limited if slug in key.workflows]


def _check_revision(workflow: Workflow, revision: int) -> None:
    if revision != workflow.revision:
        raise Conflict(t("{edited_by} changed this draft in another window.", edited_by=workflow.edited_by))


def _tidy(graph: Graph) -> Json:
    return graph.model_dump(by_alias=True, exclude_defaults=True)
