"""Publishing: a draft becomes a release, frozen with the tools and models that it uses."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.db.models import Max

from tools.errors import NotFound, Refusal
from tools.models import ToolVersion
from tools.values import Json, clean_text, dump
from workflows.actions import audit, required_sets, rollout
from workflows.actions.bundle_file import listed
from workflows.actions.callers import Caller
from workflows.actions.rollout import Trial
from workflows.engine import validation
from workflows.engine.graph import Graph
from workflows.engine.plan import Plan, workflows_run_by
from workflows.models import ModelVersion, Release, Workflow
from workflows.runtime import plans


def workflow_named(slug: str, *fields: str) -> Workflow:
    workflows = Workflow.objects.only(*fields) if fields else Workflow.objects
    try:
        return workflows.get(slug=clean_text(slug))
    except Workflow.DoesNotExist:
        raise NotFound(f"There is no workflow {clean_text(slug)}.") from None


def locked_workflow(slug: str) -> Workflow:
    return Workflow.objects.select_for_update(no_key=True).get(id=workflow_named(slug, "id").id)


def live_id_of(workflow: Workflow) -> UUID:
    slug, release_id = workflow.slug, workflow.live_id
    if not release_id:
        raise NotFound(f"The workflow {slug} is not published. Publish it in the builder, or import it with --publish.")
    return release_id


def chat_graph(slug: str) -> Graph:
    """What visitors may know of a workflow. To them one that has no chat does not exist."""
    release_id = Workflow.objects.filter(slug=slug).values_list("live", flat=True).first()
    graph = plans.of_release(release_id).graph if release_id else None
    if not graph or not (graph.public or graph.chat.signing_secret):
        raise NotFound("There is no public chat at this address.")
    return graph


def live_for(caller: Caller) -> list[Release]:
    """Without their plans, which `plans` has."""
    workflows = Workflow.objects.filter(**({} if caller.slugs is None else {"slug__in": caller.slugs}))
    return list(Release.objects.filter(id__in=workflows.values("live")).defer("plan").order_by("workflow__slug"))


def draft_plan(workflow: Workflow) -> Plan:
    """The draft with the latest versions of the tools and models that it names, as far as they exist."""
    graph = Graph.model_validate(workflow.draft)
    nodes = validation.read_nodes(graph)[0].values()
    tools = ToolVersion.latest({name for node in nodes for name in node.tool_names()})
    models = ModelVersion.latest({name for node in nodes for name in node.model_names()})
    plan = Plan(
        graph=graph,
        tools={name: tools[name].spec for name in sorted(tools)},
        models={name: models[name].spec for name in sorted(models)},
    )
    inner = _live_plans(workflows_run_by(plan.tools.values()))
    return plan.model_copy(update={"workflows": inner}) if inner else plan


def _live_plans(slugs: Collection[str]) -> dict[str, Plan]:
    live = Workflow.objects.filter(slug__in=slugs, live__isnull=False).order_by("slug").values_list("slug", "live")
    return {slug: plans.of_release(release_id) for slug, release_id in live}


@transaction.atomic
def publish(caller: Caller, workflow: Workflow, plan: Plan, note: str = "", trial: Trial | None = None) -> Release:
    """With a `trial`, the release goes beside the live one and not in its place."""
    if problems := validation.problems(plan):
        raise Refusal(listed(f"The workflow {workflow.slug} cannot be published:", problems))
    frozen = plan.as_written()
    if workflow.live and dump(workflow.live.plan) == dump(frozen):
        if trial:
            raise Refusal("The draft is the same as the live release, so there is nothing to try.")
        rollout.set_live(workflow, workflow.live)
        return workflow.live
    if trial and not workflow.live:
        raise Refusal("A trial needs a live release to stand beside. Publish this one to everyone.")
    required_sets.check(workflow, plan)
    release = workflow.candidate
    if not release or dump(release.plan) != dump(frozen):
        number = (workflow.releases.aggregate(last=Max("number"))["last"] or 0) + 1
        release = workflow.releases.create(number=number, plan=frozen, note=clean_text(note), by=caller.name)
    if trial:
        rollout.put_on_trial(caller, workflow, release, trial)
    else:
        rollout.set_live(workflow, release)
        audit.record(caller, "workflow.published", workflow.slug, release=release.number)
    return release


@transaction.atomic
def unpublish(caller: Caller, slug: str) -> None:
    if Workflow.objects.filter(id=workflow_named(slug, "id").id, live__isnull=False).update(live=None, candidate=None):
        audit.record(caller, "workflow.unpublished", slug)


def for_testing(workflow: Workflow, plan: Plan) -> UUID:
    """Freezes a plan without publishing it."""
    frozen = plan.as_written()
    latest = workflow.releases.filter(number=None).order_by("-created_at").first()
    if latest and dump(_behaviour(latest.plan)) == dump(_behaviour(frozen)):
        return latest.id
    return workflow.releases.create(plan=frozen).id


def testable_draft_id(slug: str) -> UUID:
    workflow = workflow_named(slug)
    plan = draft_plan(workflow)
    if problems := validation.problems(plan):
        raise Refusal(listed("The draft cannot run yet:", problems))
    return for_testing(workflow, plan)


def has_unpublished_changes(workflow: Workflow, tools: dict[str, ToolVersion], models: dict[str, ModelVersion]) -> bool:
    """Whether publishing would change more than where the nodes lie. Takes the latest tools and models."""
    if not workflow.live:
        return True
    live = workflow.live.plan
    now = {
        "graph": workflow.draft,
        "tools": {name: tools[name].spec for name in live["tools"] if name in tools},
        "models": {name: models[name].spec for name in live["models"] if name in models},
    }
    if inner := _live_plans(live.get("workflows", {})):
        now["workflows"] = {slug: plan.as_written() for slug, plan in inner.items()}
    return _behaviour(now) != _behaviour(live)


def _behaviour(plan: dict[str, Json]) -> dict[str, Json]:
    graph = Graph.model_validate(plan["graph"]).model_dump(exclude={"nodes": {"__all__": {"position"}}})
    return plan | {"graph": graph}
