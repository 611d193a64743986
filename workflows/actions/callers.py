"""Who is asking. Every look-up of a conversation or a run starts from the caller's rights."""

import secrets
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from tools.users import VISITOR_PREFIX
from workflows.models import ApiKey, Conversation, Run


def new_visitor_id() -> str:
    return VISITOR_PREFIX + secrets.token_urlsafe(16)


@dataclass(frozen=True)
class Member:
    """A person who is signed in to the builder."""

    id: int
    email: str
    is_admin: bool


@dataclass(frozen=True)
class Caller:
    """A server with a key, an anonymous visitor, a member or, with none of these, the operator at the command line."""

    key: ApiKey | None = None
    visitor_id: str | None = None
    member: Member | None = None
    address: str = ""  # a visitor's, on the network

    @property
    def is_admin(self) -> bool:
        if self.member:
            return self.member.is_admin
        return self.key.role == ApiKey.Role.ADMIN if self.key else self.visitor_id is None

    @property
    def name(self) -> str:
        if self.key:
            return f"key {self.key.name} #{self.key.id}"
        return self.member.email if self.member else self.visitor_id or "operator"

    @property
    def tester(self) -> int | None:
        """A member's conversations are tests of the draft."""
        return self.member.id if self.member else None

    def conversations(self) -> QuerySet[Conversation]:
        return Conversation.objects.filter(self._owns(""))

    def runs(self) -> QuerySet[Run]:
        return Run.objects.filter(self._owns("conversation__"))

    def _owns(self, path: str) -> Q:
        if self.is_admin:
            return Q()
        if self.member:
            return Q((f"{path}tester", self.member.id))
        return Q((f"{path}key", self.key)) if self.key else Q((f"{path}user_id", self.visitor_id))


OPERATOR = Caller()
