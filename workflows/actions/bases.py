"""Creating, changing, deleting and searching knowledge bases."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Count, F, Q, QuerySet, Sum
from pydantic import Field

from tools.base.definition import Definition
from tools.base.errors import Conflict, Forbidden, NotFound, Refusal, choices
from tools.base.passages import MAX_PASSAGES, MAX_QUERY
from tools.base.phrases import t
from tools.base.values import Json, clean_text
from workflows.actions import audit, dependents, reach
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine.plan import Plan
from workflows.knowledge import library, vectors
from workflows.knowledge.search import Found
from workflows.knowledge.spec import BaseSpec
from workflows.models import Document, KnowledgeBase, ModelVersion
from workflows.runtime.worker import probes, worker_calls

SEARCH_SECONDS = 60


class Query(Definition):
    query: str = Field(max_length=MAX_QUERY)
    limit: int = Field(default=5, ge=1, le=MAX_PASSAGES)
    user: dict[str, Any] | None = Field(
        default=None, description="Search only what this user may see. Without it, every document is searched."
    )


@dataclass
class BaseEntry:
    name: str
    embedding_model: str | None
    keywords_only: bool
    documents: int
    indexing: int
    failed: int
    passages: int
    embedded: int  # how many of the passages the chosen model has done
    searches_by_meaning: bool
    is_changing_model: bool  # searches use the earlier model until the chosen one has done every passage
    download: float | None  # from 0 to 1, while the local model is fetched
    error: str | None  # the embedding model's


def named(principal: Principal, name: str) -> KnowledgeBase:
    principal.require(Permission.VIEW_WORKFLOWS)
    return _one(KnowledgeBase.objects.filter(reach.bases(principal)), name)


def locked(principal: Principal, name: str) -> KnowledgeBase:
    """The base, for a change in the caller's transaction."""
    principal.require(Permission.BUILD)
    return _one(KnowledgeBase.objects.select_for_update(no_key=True).filter(reach.bases(principal)), name)


def _one(rows: QuerySet[KnowledgeBase], name: str) -> KnowledgeBase:
    if not (base := rows.filter(name=clean_text(name)).first()):
        raise _missing(name)
    return base


def listed(principal: Principal) -> list[BaseEntry]:
    principal.require(Permission.VIEW_WORKFLOWS)
    return [_entry_for(base) for base in KnowledgeBase.objects.filter(reach.bases(principal)).order_by("name")]


def describe(principal: Principal, name: str) -> BaseEntry:
    return _entry_for(named(principal, name))


def _entry_for(base: KnowledgeBase) -> BaseEntry:
    counts = library.documents_of(base.id).aggregate(
        documents=Count("id"),
        indexing=Count("id", filter=Q(status=Document.Status.INDEXING)),
        failed=Count("id", filter=Q(status=Document.Status.FAILED)),
        passages=Sum("passage_count", default=0),
        done=Sum("embedded", filter=Q(space=base.space), default=0),
    )
    return BaseEntry(
        name=base.name,
        embedding_model=base.embedding_model or None,
        keywords_only=base.keywords_only,
        embedded=counts.pop("done"),
        searches_by_meaning=bool(base.serving) and not base.keywords_only,
        is_changing_model=bool(base.serving) and base.serving["space"] != base.space,
        download=base.download,
        error=base.error or None,
        **counts,
    )


@transaction.atomic
def create(principal: Principal, spec: BaseSpec) -> None:
    principal.require(Permission.BUILD)
    _refuse_the_limited(principal)
    if not save(principal, spec):
        raise Conflict(t("The name {name} is taken. Choose another.", name=spec.name))


@transaction.atomic
def save(principal: Principal, spec: BaseSpec) -> bool:
    """Creates the base, or changes its settings and leaves its documents. Returns whether it is new."""
    principal.require(Permission.BUILD)
    if principal.slugs is not None:
        named(principal, spec.name)
    if spec.embedding_model and not ModelVersion.latest([spec.embedding_model]):
        raise Refusal(
            t(
                "The knowledge base {name} names the model {model}, which does not exist{hint}.",
                name=spec.name,
                model=spec.embedding_model,
                hint=choices(spec.embedding_model, ModelVersion.latest()),
            )
        )
    base, is_new = KnowledgeBase.objects.select_for_update(no_key=True).get_or_create(spec.settings(), name=spec.name)
    if is_new or BaseSpec.of(base).settings() != spec.settings():
        KnowledgeBase.objects.filter(id=base.id).update(error="", **spec.settings())
        vectors.bring_up_to_date(base.id)
        audit.record(principal, "knowledge.saved", spec.name)
    return is_new


def _refuse_the_limited(principal: Principal) -> None:
    """Bases' names are shared by all workflows, and a limited person has a base only through an admin's tool."""
    if principal.slugs is not None:
        raise Forbidden(t("You are limited to some workflows, so ask an admin to create or delete a knowledge base."))


def that_may_be_saved(principal: Principal, specs: list[BaseSpec]) -> list[BaseSpec]:
    principal.require(Permission.BUILD)
    if principal.slugs is None:
        return specs
    own = set(KnowledgeBase.objects.filter(reach.bases(principal)).values_list("name", flat=True))
    return [spec for spec in specs if spec.name in own]


def as_written(names: Collection[str]) -> list[dict[str, Json]]:
    return [BaseSpec.of(base).as_written() for base in KnowledgeBase.objects.filter(name__in=names).order_by("name")]


def would_change(specs: list[BaseSpec]) -> list[str]:
    wanted = {spec.name: spec.settings() for spec in specs}
    stored = KnowledgeBase.objects.filter(name__in=wanted).order_by("name")
    return [base.name for base in stored if BaseSpec.of(base).settings() != wanted[base.name]]


def missing_for(plan: Plan) -> list[str]:
    """A problem for each base that the plan searches and that does not exist."""
    present = KnowledgeBase.objects.filter(name__in=plan.knowledge_bases).values_list("name", flat=True)
    return [t("There is no knowledge base {name}.", name=name) for name in sorted(plan.knowledge_bases - set(present))]


def embedding_with(model: str) -> QuerySet[KnowledgeBase]:
    return KnowledgeBase.objects.filter(embedding_model=model).order_by("name")


def follow_models(names: Collection[str]) -> None:
    """Call it when these models have been saved. A base whose model has a new address or id is indexed again."""
    for base in KnowledgeBase.objects.select_for_update(no_key=True).filter(embedding_model__in=names).order_by("name"):
        vectors.bring_up_to_date(base.id)


@transaction.atomic
def index_again(principal: Principal, name: str) -> None:
    """Tries a failed model again at once. Otherwise it makes new vectors, for a model that changed under its name."""
    base = locked(principal, name)
    is_unfinished = base.error or (base.serving and base.serving["space"] != base.space)
    if not is_unfinished:
        KnowledgeBase.objects.filter(id=base.id).update(reindexings=F("reindexings") + 1)
    vectors.bring_up_to_date(base.id)


@transaction.atomic
def delete(principal: Principal, name: str) -> None:
    base = locked(principal, name)
    _refuse_the_limited(principal)
    if users := dependents.searching(name):
        raise Conflict(
            t("{name} is used by {users}. Take it out there first.", name=name, users=dependents.listed(users))
        )
    library.withdraw(base, Document.objects.filter(base=base))
    vectors.bring_up_to_date(base.id)  # ends a job that is waiting to try a failed model again
    base.delete()
    audit.record(principal, "knowledge.deleted", name)


def search(principal: Principal, name: str, query: Query) -> Found:
    """Blocks until a worker has searched, as only workers hold the index and the local model.

    For a key, it runs no SQL.
    """
    principal.require(Permission.VIEW_WORKFLOWS)
    if principal.slugs is not None:
        named(principal, name)
    order = {"base": clean_text(name), **query.model_dump()}
    found: Found | None = worker_calls.send(probes.search_knowledge, order, SEARCH_SECONDS)
    if found is None:
        raise _missing(name)
    return found


def _missing(name: str) -> NotFound:
    return NotFound(t("There is no knowledge base {name}.", name=name[:80]))
