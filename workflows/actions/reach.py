"""Which tools and knowledge bases a principal has when it is limited to some workflows.

It has the tools of those workflows, and the bases that these tools search. It cannot write any other tool's name into
a draft, so whatever a draft names was put there by someone who had it.
"""

from collections.abc import Collection, Iterable, Mapping

from django.db.models import Q

from tools.base.errors import Forbidden, Refusal
from tools.base.phrases import t
from tools.base.values import Json
from tools.contract import ToolSpec
from tools.kinds.knowledge import KnowledgeTool
from tools.models import ToolVersion
from workflows.actions.principals import Principal
from workflows.engine import validation
from workflows.engine.graph import Graph
from workflows.engine.plan import Plan, workflows_run_by
from workflows.engine.steps import StepKey
from workflows.engine.workflow_tool import WorkflowTool
from workflows.models import SetAsideTool, Workflow
from workflows.runtime.store import plans


def tools(principal: Principal) -> dict[str, ToolVersion]:
    """The latest version of each tool that it has. It never has one that runs a workflow which is out of its reach."""
    if principal.slugs is None:
        return ToolVersion.latest()
    rows = ToolVersion.latest(_tools_of(Workflow.objects.filter(slug__in=principal.slugs)))
    return {name: row for name, row in rows.items() if not _runs_anothers(principal, row.spec)}


def bases(principal: Principal, name_field: str = "name") -> Q:
    """The condition that a row is, or belongs to, a knowledge base that it has."""
    if principal.slugs is None:
        return Q()
    specs = (row.spec for row in tools(principal).values())
    return Q(**{f"{name_field}__in": {spec["config"]["base"] for spec in specs if spec["kind"] == KnowledgeTool.kind}})


def sees(principal: Principal, key: StepKey) -> bool:
    """False for a step inside a nested workflow that is out of its reach."""
    if principal.slugs is None or not key.is_in_a_workflow:
        return True
    return all(principal.reaches(place.workflow) for place in key.places if place.workflow)


def check_draft(principal: Principal, graph: Graph, workflow: Workflow | None = None) -> None:
    """Refuses a graph that would bring in a tool which it does not have, in the same words whether that exists or not.

    `workflow` is the one whose draft the graph is to replace.
    """
    if principal.slugs is None:
        return
    new = named_in(graph) - _tools_of([workflow] if workflow else [])
    if new and (lacking := new - tools(principal).keys()):
        raise Refusal(
            t(
                "None of your workflows has a tool {name}. An admin can add it to one of them.",
                name=min(lacking),
            )
        )


def set_aside(principal: Principal, workflow: Workflow, graph: Graph) -> None:
    """Keeps the tools that `graph` is about to take out of the draft. Otherwise deleting a node could not be undone."""
    if principal.slugs is not None and (gone := named_in(Graph.model_validate(workflow.draft)) - named_in(graph)):
        gone -= set(workflow.set_aside.values_list("tool__name", flat=True))
        SetAsideTool.objects.bulk_create(
            SetAsideTool(workflow=workflow, tool=row) for row in ToolVersion.latest(gone).values()
        )


def check_plan(principal: Principal, plan: Plan) -> None:
    """Refuses to run or publish a plan that would use a tool or a workflow which it does not have."""
    if principal.slugs is None:
        return
    if barred := running_others(principal, plan):
        raise Forbidden(
            t(
                "The tool {name} runs a workflow that you have no access to. Ask an admin to test or publish this.",
                name=min(barred),
            )
        )
    used = _present_names({name for each in plan.with_inner() for name in named_in(each.graph) & each.tools.keys()})
    if lacking := used - _tools_of(Workflow.objects.filter(slug__in=principal.slugs)):
        raise Forbidden(
            t(
                "This version uses the tool {name}, which your workflows no longer have. Ask an admin.",
                name=min(lacking),
            )
        )


def running_others(principal: Principal, plan: Plan) -> set[str]:
    """The plan's tools that run a workflow which is out of its reach, at any depth."""
    if principal.slugs is None:
        return set()

    def is_reached(slug: str) -> bool:
        inner = plan.workflows[slug].with_inner() if slug in plan.workflows else ()
        return principal.reaches(slug) and all(principal.reaches(each.graph.slug) for each in inner)

    called = named_in(plan.graph) & plan.tools.keys()
    return {name for name in called if not all(map(is_reached, workflows_run_by([plan.tools[name]])))}


def tools_shown_of(principal: Principal, plan: Plan) -> list[ToolSpec]:
    """The plan's tools, less those that are only read for facts or that run a workflow which is out of its reach."""
    if principal.slugs is None:
        return list(plan.tools.values())
    shown = named_in(plan.graph) - running_others(principal, plan)
    return [tool for name, tool in plan.tools.items() if name in shown]


def _runs_anothers(principal: Principal, spec: Mapping[str, Json]) -> bool:
    return spec["kind"] == WorkflowTool.kind and not principal.reaches(spec["config"]["workflow"])


def _tools_of(workflows: Iterable[Workflow]) -> set[str]:
    """The tools of their drafts and of the releases that serve users, and those that were set aside.

    A tool that only another's guard names is left out, as no model or node is meant to see what it gives.
    """
    drafted, released, rows = set[str](), set[str](), list(workflows)
    for workflow in rows:
        drafted |= named_in(Graph.model_validate(workflow.draft))
        for release_id in filter(None, (workflow.live_id, workflow.candidate_id)):
            released |= named_in(plans.of_release(release_id).graph)
    kept = SetAsideTool.objects.filter(workflow__in=rows).values_list("tool__name", flat=True)
    return drafted | _present_names(released) | set(kept)


def _present_names(names: Collection[str]) -> set[str]:
    """A release holds a tool under the name that it had then."""
    renamed = ToolVersion.renamed() if names else {}
    return {renamed.get(name, name) for name in names}


def named_in(graph: Graph) -> set[str]:
    return {name for node in validation.all_nodes(graph).values() for name in node.tool_names()} | graph.notifying_tools
