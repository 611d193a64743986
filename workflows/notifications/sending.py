"""Sends the outbox. Each notification has a durable job, which adds itself again for later until it has arrived."""

import asyncio
import logging
import random
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from tools import calling, rules
from tools.base.errors import Failure
from tools.base.values import Json
from tools.contract import ToolResult, ToolSpec, env_for
from workflows.engine.plan import Plan
from workflows.models import Notification
from workflows.notifications import wording
from workflows.runtime.replay.approvals import SWITCHED_OFF, is_switched_off
from workflows.runtime.replay.services import RunServices
from workflows.runtime.store import database, links, plans
from workflows.runtime.store.jobs import JobKind

logger = logging.getLogger(__name__)

AT_ONCE = 100
LONGEST_ATTEMPT = 20  # seconds, whatever the tool's timeout, as the next batch waits for this one
FIRST_WAIT, LONGEST_WAIT = 3, 3600  # seconds; each wait is twice the one before
MOST_ATTEMPTS = 84  # the waits between them add up to three days
LONGEST_ASKED_WAIT = 6 * 3600

State = Notification.State


@dataclass(frozen=True)
class _Attempt:
    notification: Notification
    plan: Plan
    tool: ToolSpec
    env: dict[str, str]  # of the release that the rule is from


def wait_after(attempts: int, asked: float | None) -> float:
    """Seconds until the next attempt. The random part spreads out those that failed together."""
    usual = min(FIRST_WAIT * 2.0 ** (attempts - 1), LONGEST_WAIT)
    return max(usual, min(asked or 0, LONGEST_ASKED_WAIT)) * random.uniform(1, 1.2)  # noqa: S311


async def _send_all(ids: list[Json], *, is_first: bool) -> None:
    """A fault with one notification interrupts no other. The job is then done again, and skips those that are sent."""
    for raised in await asyncio.gather(*(_send(each, is_first=is_first) for each in ids), return_exceptions=True):
        if raised:
            raise raised


async def _send(notification_id: str, *, is_first: bool) -> None:
    if not (attempt := await database.run(_load, notification_id, is_first=is_first)):
        return
    try:
        scope = await asyncio.to_thread(_checked_scope, attempt)
    except Failure as failure:  # another attempt would meet the same
        await database.patiently(_record, attempt, ToolResult(error=str(failure)), is_final=True)
        return
    tool, services = attempt.tool, RunServices(attempt.plan, "")
    if await is_switched_off(tool):
        result = ToolResult(error=SWITCHED_OFF)
    else:
        keyring = await services.keyring(tool.secret_names, tool.origins)
        result = await calling.send(tool, scope, notification_id, keyring, services)
    await database.patiently(_record, attempt, result)


def _load(notification_id: str, *, is_first: bool) -> _Attempt | None:
    """None if there is nothing to do: it was erased, or this job is being done again after a crash."""
    unsent = Notification.objects.filter(id=notification_id, state=State.SENDING).select_related(
        "run__conversation", "workflow"
    )
    notification = unsent.defer("run__outcomes", "run__history", "workflow__draft").first()
    if not notification or (is_first and notification.attempts):
        return None
    plan, tool = _tool_for(notification)
    ran = plans.of_release(notification.run.release_id)
    for slug in notification.inside:
        ran = ran.workflows[slug]
    # As a write, it gets an Idempotency-Key and a connection of its own. Nothing reads its result.
    changes = {"effect": "write", "timeout": min(tool.timeout, LONGEST_ATTEMPT), "output_schema": None, "result": None}
    return _Attempt(notification, plan, tool.model_copy(update=changes), ran.env)


def _tool_for(notification: Notification) -> tuple[Plan, ToolSpec]:
    """The live release's version of the tool, if that release notifies through it, and otherwise the run's own.

    So publishing a corrected address also mends the notifications that are still trying. A release on trial is newer
    than the live one, and keeps its own version.
    """
    workflow, own, name = notification.workflow, notification.run.release_id, notification.rule["tool"]
    for release_id in filter(None, (None if own == workflow.candidate_id else workflow.live_id, own)):
        plan = plans.of_release(release_id)
        holder: Plan | None = plan
        for slug in notification.inside:
            holder = holder and holder.workflows.get(slug)
        if holder and name in holder.graph.notifying_tools:
            return plan, holder.tools[name]
    raise AssertionError


def _checked_scope(attempt: _Attempt) -> dict[str, Json]:
    notification, graph = attempt.notification, attempt.plan.graph
    given = wording.arguments_of(notification, graph, attempt.tool, attempt.env)
    now = wording.time_of(notification, graph).isoformat(timespec="seconds")
    names = (
        links.for_templates(notification.run.conversation_id) if "conversation" in attempt.tool.occasional_names else {}
    ) | env_for([attempt.tool])
    rules.enforce(attempt.tool.rules, scope := calling.scope_for(given, notification.run.user, now, names=names))
    notification.arguments = given
    return scope


@transaction.atomic
def _record(attempt: _Attempt, result: ToolResult, *, is_final: bool = False) -> None:
    rows = Notification.objects.select_for_update().filter(id=attempt.notification.id, state=State.SENDING)
    if not (row := rows.first()):
        return
    row.arguments, row.error = attempt.notification.arguments, result.error or ""
    row.attempts, row.tried_at, row.due_at = row.attempts + 1, timezone.now(), None
    in_a_row = row.attempts - row.attempts_before
    if result.error is None:
        row.state = State.SENT
    elif is_final or in_a_row >= MOST_ATTEMPTS:
        row.state = State.FAILED
        logger.error("A notification of run %s through %s was given up.", row.run_id, attempt.tool.name)
    else:
        seconds = wait_after(in_a_row, result.retry_after)
        row.due_at = row.tried_at + timedelta(seconds=seconds)
        SEND_AGAIN.add(str(row.id), str(row.id), after_seconds=seconds)
        if in_a_row == 1:
            logger.warning("A notification of run %s through %s has not arrived yet.", row.run_id, attempt.tool.name)
    row.save()


# A worker does one batch of each kind at a time. With two kinds, the backlog of a server that is down does not hold
# up new notifications.
SEND = JobKind("send notifications", lambda ids: _send_all(ids, is_first=True), batch=AT_ONCE)
SEND_AGAIN = JobKind("send notifications again", lambda ids: _send_all(ids, is_first=False), batch=AT_ONCE)
