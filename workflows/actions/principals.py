"""Who is asking, and what they may do. Every look-up and action starts from a principal."""

import secrets
from dataclasses import dataclass
from typing import Self

from django.db.models import Q, QuerySet

from tools.base.errors import Forbidden
from tools.base.phrases import t
from tools.base.values import Json
from tools.users import VISITOR_PREFIX
from workflows.actions import permissions
from workflows.actions.permissions import Permission
from workflows.models import ApiKey, Conversation, Run, Workflow, sources_with
from workflows.runtime.store.connections import Holder

_FOREGROUND = sources_with(is_background=False)
# A row of a spreadsheet may name a user, who took no part in it.
_OF_VISITORS = sources_with(is_background=False, is_bulk=False)


def new_visitor_id() -> str:
    return VISITOR_PREFIX + secrets.token_urlsafe(16)


@dataclass(frozen=True)
class Visitor:
    """Someone in one workflow's chat, anonymous or signed in."""

    slug: str
    user: dict[str, Json]
    address: str  # their IP address

    @property
    def id(self) -> str:
        return str(self.user["id"])

    @property
    def is_anonymous(self) -> bool:
        return self.id.startswith(VISITOR_PREFIX)


@dataclass(frozen=True, kw_only=True)
class Principal:
    """A server with a key, a visitor, a person who is signed in to the builder, or the operator at the command line.

    The name and the rights have no default, so that a new way in has to say what it may do.
    """

    # Unique to this principal. The audit log, idempotency keys and rate limits are stored under it, so its form must
    # not change between versions.
    name: str
    permissions: frozenset[Permission]
    slugs: list[str] | None  # the only workflows that it may reach, or None for all of them

    key: ApiKey | None = None
    visitor: Visitor | None = None
    person_id: int | None = None

    @classmethod
    def of_key(cls, key: ApiKey) -> Self:
        name = f"key {key.name} #{key.id}"
        return cls(name=name, permissions=permissions.OF_KEYS[key.role], slugs=key.workflows, key=key)

    @classmethod
    def of_visitor(cls, visitor: Visitor) -> Self:
        """A signed-in user's name includes the slug, as two workflows may use one id for different people."""
        name = visitor.id if visitor.is_anonymous else f"user {visitor.id} of {visitor.slug}"
        return cls(name=name, permissions=permissions.OF_VISITORS, slugs=[visitor.slug], visitor=visitor)

    @classmethod
    def of_person(cls, person_id: int, email: str, role: str, slugs: list[str] | None = None) -> Self:
        return cls(name=email, permissions=permissions.OF_PEOPLE[role], slugs=slugs, person_id=person_id)

    @property
    def holder(self) -> Holder | None:
        """Whose own accounts at other services its tries and tests use."""
        return Holder(tester=self.person_id) if self.person_id else None

    def can(self, permission: Permission) -> bool:
        return permission in self.permissions

    def require(self, *any_of: Permission) -> None:
        if self.permissions.isdisjoint(any_of):
            raise Forbidden(t("Your role does not allow this. Ask an admin."))

    def reaches(self, slug: str) -> bool:
        return self.slugs is None or slug in self.slugs

    def within_reach(self, slug_field: str) -> Q:
        """The condition that a row belongs to a workflow that it reaches. The field is such as `workflow__slug`."""
        return Q() if self.slugs is None else Q(**{f"{slug_field}__in": self.slugs})

    def workflows(self) -> QuerySet[Workflow]:
        """The workflows that it may run or view."""
        self.require(Permission.RUN, Permission.VIEW_WORKFLOWS)
        return Workflow.objects.filter(self.within_reach("slug"))

    def visible_runs(self) -> QuerySet[Run]:
        """The runs that it may read as staff, whoever they belong to."""
        self.require(Permission.VIEW_RUNS)
        return Run.objects.filter(self.within_reach("release__workflow__slug"))

    def attended_runs(self) -> QuerySet[Run]:
        """The runs whose waits it may decide as staff."""
        self.require(Permission.DECIDE)
        return Run.objects.filter(self.within_reach("release__workflow__slug"))

    def attended_conversations(self) -> QuerySet[Conversation]:
        """The conversations that it may read in the Inbox, and answer as staff."""
        self.require(Permission.DECIDE)
        return Conversation.objects.filter(self.within_reach("release__workflow__slug"))

    def conversations(self) -> QuerySet[Conversation]:
        """The conversations that it may take part in. Those that Callboard opened in the background are left out."""
        own = Conversation.objects.filter(
            runs__number=1, runs__source__in=_OF_VISITORS if self.visitor else _FOREGROUND
        )
        return own.none() if (owner := self._as_owner()) is None else own.filter(**owner)

    def runs(self) -> QuerySet[Run]:
        """The runs that it may follow and act on."""
        if (owner := self._as_owner()) is None:
            return Run.objects.none()
        shown = {"source__in": _OF_VISITORS} if self.visitor else {}
        return Run.objects.filter(**shown, **{f"conversation__{name}": value for name, value in owner.items()})

    def _as_owner(self) -> dict[str, object] | None:
        """The fields by which its conversations are found, or None if it can have none."""
        reached: dict[str, object] = {} if self.slugs is None else {"release__workflow__slug__in": self.slugs}
        if self.can(Permission.MANAGE_RUNS):
            return reached
        if self.visitor:
            return {
                "user_id": self.visitor.id,
                "release__workflow__slug": self.visitor.slug,
                "key": None,
                "tester": None,
            }
        if self.key:
            return {"key": self.key}
        return {"tester": self.person_id, **reached} if self.person_id and self.can(Permission.TEST) else None


OPERATOR = Principal(name="operator", permissions=permissions.EVERYTHING, slugs=None)
