"""Publishing: a draft becomes a release, frozen with the tools and models that it uses."""

from uuid import UUID

from django.db import transaction

from tools.errors import NotFound, Refusal
from tools.models import ToolVersion
from tools.values import clean_text, dump
from workflows.actions.bundle_file import listed
from workflows.engine import validation
from workflows.engine.graph import Graph
from workflows.engine.plan import Plan
from workflows.models import ModelVersion, Release, Workflow
from workflows.runtime import plans


def workflow_named(slug: str, *fields: str) -> Workflow:
    workflows = Workflow.objects.only(*fields) if fields else Workflow.objects
    try:
        return workflows.get(slug=clean_text(slug))
    except Workflow.DoesNotExist:
        raise NotFound(f"There is no workflow {clean_text(slug)}.") from None


def live_release_id(slug: str) -> UUID:
    release_id = workflow_named(slug, "live").live_id
    if not release_id:
        raise NotFound(f"The workflow {slug} is not published. Import it with --publish, or ?publish=true.")
    return release_id


def public_graph(slug: str) -> Graph:
    """What visitors may know of a workflow. To them a private one does not exist."""
    release_id = Workflow.objects.filter(slug=slug).values_list("live", flat=True).first()
    if not release_id or not plans.of_release(release_id).graph.public:
        raise NotFound("There is no public chat at this address.")
    return plans.of_release(release_id).graph


def draft_plan(workflow: Workflow) -> Plan:
    """The draft with the latest versions of the tools and models that it names, as far as they exist."""
    graph = Graph.model_validate(workflow.draft)
    nodes = validation.read_nodes(graph)[0].values()
    tools = ToolVersion.latest({name for node in nodes for name in node.tool_names()})
    models = ModelVersion.latest({name for node in nodes for name in node.model_names()})
    return Plan(
        graph=graph,
        tools={name: tools[name].spec for name in sorted(tools)},
        models={name: models[name].spec for name in sorted(models)},
    )


@transaction.atomic
def publish(workflow: Workflow, plan: Plan) -> Release:
    if problems := validation.problems(plan):
        raise Refusal(listed(f"The workflow {workflow.slug} cannot be published:", problems))
    frozen = plan.as_written()
    if not workflow.live or dump(workflow.live.plan) != dump(frozen):
        workflow.live = workflow.releases.create(number=workflow.releases.count() + 1, plan=frozen)
        workflow.save(update_fields=["live"])
    return workflow.live
