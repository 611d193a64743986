"""What is wrong with a draft, as one person may be told it."""

from collections.abc import Iterator

from tools.base.phrases import t
from tools.models import SwitchedOff
from workflows.actions import reach
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine import validation
from workflows.engine.plan import Plan, workflows_run_by
from workflows.engine.validation import Finding


def of(principal: Principal, plan: Plan) -> list[Finding]:
    """A node that runs a workflow out of the reader's reach gets one finding, as the others would describe that."""
    principal.require(Permission.VIEW_WORKFLOWS)
    if not (barred := reach.running_others(principal, plan)):
        return [*validation.findings(plan), *_switched_off(plan)]
    said = {
        path: t(
            "the tool {name} runs a workflow that you have no access to: an admin can test and publish this", name=name
        )
        for path, node in validation.all_nodes(plan.graph).items()
        for name in sorted(barred.intersection(node.tool_names()))
    }
    rest = plan.model_copy(update={"tools": {name: tool for name, tool in plan.tools.items() if name not in barred}})
    return [
        *(Finding(path, text) for path, text in said.items()),
        *(each for each in of(principal, rest) if each.node not in said),
    ]


def _switched_off(plan: Plan) -> Iterator[Finding]:
    """Warns of each node that uses a switched-off tool, directly or inside a workflow that it calls.

    A plan does not record which tools are switched off, so validation cannot report this.
    """
    if not (off := set(SwitchedOff.objects.values_list("name", flat=True))):
        return
    for node_id, node in validation.all_nodes(plan.graph).items():
        tools = [plan.tools[name] for name in node.tool_names() if name in plan.tools]
        inner = [plan.workflows[slug] for slug in workflows_run_by(tools) if slug in plan.workflows]
        nested = {name for outer in inner for each in outer.with_inner() for name in each.tools}
        read = {fact.tool for tool in tools for fact in tool.facts.values()}
        for name in sorted(off & {*node.tool_names(), *nested, *read}):
            yield Finding(
                node_id,
                t("the tool {name} is switched off, so its calls fail: an admin can switch it on", name=name),
                blocks=False,
            )
