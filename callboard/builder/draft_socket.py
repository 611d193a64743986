"""The test chat: the visitors' chat, but on the draft, for builders, and with nothing hidden."""

import asyncio
from contextlib import suppress
from typing import Annotated, Any
from uuid import UUID

from django.conf import settings
from django.http.cookie import parse_cookie
from pydantic import Field, TypeAdapter

from callboard.accounts import logins
from tools.base.errors import Conflict
from tools.base.phrases import t
from tools.base.values import Json, clean
from workflows.actions import files, releases, resuming, runs
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.actions.runs import RunRequest
from workflows.actions.visitors import Credentials
from workflows.api import chat_files, guard
from workflows.api.chat import BEAT_SECONDS, Chat, Common, Gone
from workflows.api.chat_messages import Send
from workflows.api.chat_transports import ChatSocket
from workflows.engine import forms
from workflows.engine.plan import Plan
from workflows.engine.steps import StepKey
from workflows.engine.transcript import Event
from workflows.evaluation import test_sets
from workflows.models import Run, Step
from workflows.runtime.store import call_outcomes, database, plans, wakeups


class SendAsTester(Send):
    user: dict[str, Any] = {}
    shadow: bool = False


class DraftChat(Chat):
    incoming = TypeAdapter(Annotated[Common | SendAsTester, Field(discriminator="type")])
    session_key: str | None = None
    _person_id: int | None = None
    _watching: asyncio.Task[None] | None = None

    async def receive(self, text: str) -> None:
        await super().receive(text)
        if self._person_id and self._credentials and not self._watching:
            self._watching = asyncio.create_task(self._close_when_access_ends(self._person_id))

    def close(self) -> None:
        super().close()
        if self._watching:
            self._watching.cancel()

    async def _close_when_access_ends(self, person_id: int) -> None:
        """Otherwise a run under way would still be relayed. It also checks at each beat, as a signal can be lost."""
        is_changed = asyncio.Event()
        async with wakeups.receiving(wakeups.ACCESS, person_id, lambda _: is_changed.set()):
            while True:
                is_changed.clear()
                with suppress(*database.UNAVAILABLE):
                    if not await self.is_still_welcome():
                        break
                await wakeups.is_set_within(is_changed, BEAT_SECONDS)
        await self.tell("gone")

    def identify(self, credentials: Credentials) -> tuple[Principal, None]:
        person = logins.person_with_session(self.session_key)
        principal = person.principal if person else None
        if not principal or not principal.can(Permission.TEST) or not principal.reaches(self.slug):
            raise Gone
        self._person_id = principal.person_id
        return principal, None

    def request_for(self, principal: Principal, send: SendAsTester) -> RunRequest:
        user = {"id": "tester"} | send.locale | send.user
        fields = send.model_dump(include={"message", "files", "shadow"})
        return RunRequest(
            conversation_id=self.conversation_id,
            user=user,
            inputs=self.checked_inputs(principal, send.inputs),
            **fields,
        )

    def checked_inputs(self, principal: Principal, given: dict[str, Json]) -> dict[str, Json]:
        """The rest of the draft is checked as the run starts."""
        draft = releases.draft_plan(releases.workflow_named(principal, self.slug))
        return forms.checked_inputs(test_sets.inputs_of(draft), clean(given, runs.MAX_VALUES), draft.mask)

    async def file_settings(self, principal: Principal) -> dict[str, Json]:
        graph = await database.run(files.graph_for, principal, self.slug)
        upload = f"/builder/workflows/{self.slug}/files"
        # The address is always given, as the draft may come to allow files while this chat is open.
        return chat_files.settings_of(graph, upload, "/builder/files/") | {"upload": upload}

    def resume(self, principal: Principal, run_id: UUID) -> None:
        """Resumes the run with the draft, tools and models as they are now. Steps that succeeded are replayed."""
        run = runs.get(principal, run_id)
        if run.conversation_id != self.conversation_id:
            raise Conflict(t("This run belongs to another conversation."))
        before, draft = (
            plans.of_release(run.release_id),
            plans.of_release(releases.testable_draft_id(principal, self.slug)),
        )
        # The trace still has to describe the calls of tools and models that the draft no longer names.
        named = {part: getattr(before, part) | getattr(draft, part) for part in ("tools", "models", "workflows")}
        plan = Plan(graph=draft.graph, **named).with_env(before.env | draft.env)
        _check_that_the_steps_fit(list(run.steps.defer("raw")), before, plan)
        resuming.resume(principal, run_id, releases.for_testing(releases.workflow_named(principal, self.slug), plan))

    def shown_of_event(self, event: Event) -> Event:
        if event["type"] == "run.snapshot":
            return _with_callers(event)
        return _with_caller(event, event["call_id"]) if event["type"] == "tool.started" else event

    def shown_of_run(self, run: Run, transcript: Json) -> dict[str, Json]:
        return {**_with_callers(transcript), "error": run.error or None}


def _with_caller(card: dict[str, Json], call_id: str) -> dict[str, Json]:
    """Adds which node called which tool, for the canvas to light up. A nested workflow is on no canvas here."""
    key = StepKey(call_id)
    return card if key.is_in_a_workflow else card | {"caller": {"node": key.path, "tool": card.get("tool")}}


def _with_callers(transcript: dict[str, Json]) -> dict[str, Json]:
    items = [_with_caller(item, item["id"]) if item["kind"] == "tool" else item for item in transcript["items"]]
    return transcript | {"items": items}


def _check_that_the_steps_fit(steps: list[Step], before: Plan, plan: Plan) -> None:
    for step in steps:
        if _kind_at(plan, step.key) != _kind_at(before, step.key):  # a renamed node would repeat its writes
            node_id = step.key.speaker.path
            raise Conflict(
                t(
                    "The node {node_id} was renamed or removed, so this run cannot go on. Start a new chat.",
                    node_id=node_id,
                )
            )
    # Steps are replayed by key, so the old tool's result or approval would be taken for that of the node's new tool.
    for call in call_outcomes.calls_in(steps):
        owner, node_id = plan.at(call.key)
        if call.error is None and call.first.reached_the_gate and call.tool not in owner.nodes[node_id].tool_names():
            raise Conflict(
                t(
                    "The node {node_id} no longer has the tool {tool}, so this run cannot go on. Start a new chat.",
                    node_id=node_id,
                    tool=call.tool,
                )
            )


def _kind_at(plan: Plan, step_key: StepKey) -> str | None:
    """The kind of the node that a step belongs to, if the plan has that node."""
    try:
        owner, node_id = plan.at(step_key)
        return owner.nodes[node_id].kind
    except KeyError:
        return None


class DraftSocket(ChatSocket):
    def new_chat(self, slug: str) -> Chat:
        chat, cookies = DraftChat(slug, "", self.tell), parse_cookie(guard.headers_of(self.scope).get("cookie", ""))
        chat.session_key = cookies.get(settings.SESSION_COOKIE_NAME)
        return chat
