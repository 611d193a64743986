"""Running one node of a draft by itself, on the values of an earlier run."""

from uuid import UUID

from django.db import transaction

from tools.base.errors import NotFound, Refusal
from tools.base.phrases import t
from workflows.actions import new_runs, reach, releases
from workflows.actions.bundle_file import listed
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine import validation
from workflows.engine.graph import Graph
from workflows.engine.plan import Plan
from workflows.models import MOVING, Conversation, Run, Source


@transaction.atomic
def start(principal: Principal, slug: str, node_id: str, earlier_id: UUID) -> Run:
    """Starts a test run of one node.

    The rest of the draft may be unfinished. As in any test, each write waits for the tester's approval.
    """
    principal.require(Permission.TEST)
    workflow = releases.workflow_named(principal, slug)
    reach.check_plan(principal, plan := releases.draft_plan(workflow))
    node = next((each for each in plan.graph.nodes if each.id == node_id), None)
    whole_runs = principal.visible_runs().filter(release__workflow=workflow).exclude(source=Source.NODE_TEST)
    earlier = whole_runs.filter(id=earlier_id).exclude(status__in=MOVING).first()
    if not node or not earlier:
        raise NotFound(t("That node or that earlier run is not there."))
    findings = [each for each in validation.findings(plan) if each.blocks and each.top_node in (node_id, None)]
    if findings:
        raise Refusal(listed(t("The draft cannot run yet:"), list(map(str, findings))))
    by_itself = Plan(
        graph=Graph(
            slug=slug, timezone=plan.graph.timezone, limits=plan.graph.limits, mask=plan.graph.mask, nodes=[node]
        ),
        tools=plan.tools,
        models=plan.models,
        workflows=plan.workflows,
    ).with_env(plan.env)
    release_id = releases.for_testing(workflow, by_itself)
    conversation = Conversation(user_id=earlier.conversation.user_id, tester=principal.person_id)
    origin = {"node": node_id, "run": str(earlier.id), "before": sorted(plan.graph.earlier_than(node_id))}
    fields = new_runs.copy_of(earlier) | {"origin": origin}
    return new_runs.create(Source.NODE_TEST, release_id, conversation, **fields)
