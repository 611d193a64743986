"""Which workflows depend on a secret, a tool or another workflow, so that a change can say so first."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator

from django.db.models import Exists, OuterRef, Q, TextField
from django.db.models.functions import Cast

from tools import guards
from tools.base import languages
from tools.base.values import dump
from tools.kinds.knowledge import KnowledgeTool
from tools.models import ToolVersion
from workflows.engine import validation
from workflows.engine.graph import Graph
from workflows.engine.plan import Plan
from workflows.engine.workflow_tool import WorkflowTool
from workflows.models import Conversation, Release, Workflow
from workflows.runtime.store import plans

MAX_NAMED = 8


def using_secret(name: str, apart_from: Collection[str] = ()) -> list[str]:
    """The names of the workflows whose releases use this secret, except those whose slugs are in `apart_from`.

    An earlier release counts too, for as long as conversations may continue on it.
    """
    return names_of(
        plan.graph
        for plan in _plans_with(name, earlier_too=True)
        if plan.graph.slug not in apart_from and name in (*plan.graph.signing_secrets, *plan.destinations())
    )


def origins_of_secret(name: str) -> set[str]:
    """The origins to which live and trial releases send this secret."""
    return {origin for plan in _plans_with(name) for origin in plan.destinations().get(name, ())}


def frozen_variables() -> defaultdict[str, list[tuple[Graph, str]]]:
    """For each variable, the live and trial releases that hold it, each with its own value."""
    found = defaultdict(list)
    for plan in _plans_with("env"):
        for name, value in (pair for each in plan.with_inner() for pair in each.env.items()):
            found[name].append((plan.graph, value))
    return found


def shared_accounts() -> Iterator[tuple[str, str, str]]:
    """For each published tool that has one account for everyone: its workflow's slug, its name, its service's key."""
    for plan in _plans_with("shared"):
        for name, tool in (pair for each in plan.with_inner() for pair in each.tools.items()):
            if (service := tool.implementation.oauth_service) and service.account == "shared":
                yield plan.graph.slug, name, service.key


def holding_tool(name: str) -> list[str]:
    return names_of(plan.graph for plan in _plans_with(name) if any(name in each.tools for each in plan.with_inner()))


def running_workflow(slug: str, may_be_named: Callable[[str], bool]) -> list[str]:
    outer = (plan for plan in _plans_with(slug) if may_be_named(plan.graph.slug))
    return names_of(plan.graph for plan in outer if any(slug in chain[1:] for chain in plan.chains()))


def searching(base: str) -> list[str]:
    """The names of the tools that search this knowledge base, and of the published workflows that do."""
    rows = ToolVersion.latest().values()
    tools = [row.name for row in rows if row.spec["kind"] == KnowledgeTool.kind and row.spec["config"]["base"] == base]
    return tools + names_of(plan.graph for plan in _plans_with(base) if base in plan.knowledge_bases)


def tools_running(slug: str) -> list[ToolVersion]:
    rows = ToolVersion.latest().values()
    return [row for row in rows if row.spec["kind"] == WorkflowTool.kind and row.spec["config"]["workflow"] == slug]


def tools_naming(name: str) -> list[ToolVersion]:
    """The tools whose guards read facts with this one, or take values from it."""
    return [row for row in ToolVersion.latest().values() if name in guards.tools_named(row.spec)]


def drafts_with_tools(names: set[str], may_be_named: Callable[[str], bool]) -> list[str]:
    graphs = map(Graph.model_validate, Workflow.objects.values_list("draft", flat=True)) if names else ()
    return names_of(
        graph
        for graph in graphs
        if may_be_named(graph.slug)
        and any(names.intersection(node.tool_names()) for node in validation.all_nodes(graph).values())
    )


def names_of(graphs: Iterable[Graph]) -> list[str]:
    return sorted({languages.pick(graph.name) or graph.slug for graph in graphs})


def listed(names: list[str]) -> str:
    return ", ".join(names[:MAX_NAMED]) + (f" (+{len(names) - MAX_NAMED})" if len(names) > MAX_NAMED else "")


def _plans_with(word: str, *, earlier_too: bool = False) -> Iterator[Plan]:
    """The plans of live and trial releases whose JSON contains `word`.

    The database filters by text, so most plans are never loaded.
    """
    in_service = Q(id__in=Workflow.objects.values("live")) | Q(id__in=Workflow.objects.values("candidate"))
    if earlier_too:
        has_conversations = Exists(Conversation.objects.filter(release=OuterRef("id")))
        in_service |= Q(has_conversations, withdrawn=False, live_at__isnull=False)
    releases = Release.objects.filter(in_service).alias(text=Cast("plan", TextField()))
    return map(plans.of_release, releases.filter(text__contains=dump(word)[1:-1]).values_list("id", flat=True))
