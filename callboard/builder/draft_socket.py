"""The test chat's socket: the visitors' chat, but on the draft, for builders, and with nothing hidden."""

from typing import Annotated, Any

from django.conf import settings
from django.http.cookie import parse_cookie
from pydantic import Field, TypeAdapter

from callboard.accounts import logins
from callboard.accounts.models import Role
from tools.values import Json
from workflows.actions.callers import Caller
from workflows.actions.runs import RunRequest
from workflows.api import guard
from workflows.api.chat_socket import ChatSocket, Decide, Hello, Send, Stop
from workflows.engine.transcript import Event
from workflows.models import Run
from workflows.runtime import database


class SendAsTester(Send):
    inputs: dict[str, Any] = {}
    user: dict[str, Any] = {}
    shadow: bool = False


class DraftSocket(ChatSocket):
    incoming = TypeAdapter(Annotated[Hello | SendAsTester | Decide | Stop, Field(discriminator="type")])
    _member: Caller

    async def connect(self) -> None:
        await (super().connect() if await self.is_open_to_caller() else self.close())

    async def is_open_to_caller(self) -> bool:
        cookies = parse_cookie(guard.headers_of(self.scope).get("cookie", ""))
        person = await database.run(logins.person_with_session, cookies.get(settings.SESSION_COOKIE_NAME))
        if not person or not person.is_at_least(Role.BUILDER):
            return False
        self._member = person.caller
        self.caller = self.caller and person.caller  # the role may have changed
        return True

    def identify(self, token: str | None) -> tuple[Caller, str]:
        return self._member, ""

    def request_for(self, caller: Caller, send: SendAsTester) -> RunRequest:
        user = {"id": "tester"} | send.known_zone | send.user
        return RunRequest(
            message=send.message,
            conversation_id=self.conversation_id,
            inputs=send.inputs,
            user=user,
            shadow=send.shadow,
        )

    def shown_of_event(self, event: Event) -> Event:
        return event

    def shown_of_run(self, run: Run, transcript: Json) -> dict[str, Json]:
        return {**transcript, "error": run.error or None}
