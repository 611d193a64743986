"""Publishing: a draft becomes a release, frozen with the tools and models that it uses."""

from collections.abc import Callable, Collection, Sequence
from contextvars import ContextVar
from uuid import UUID

from django.db import transaction
from django.db.models import Max

from tools import guards
from tools.base.errors import NotFound, Refusal, Unconfirmed
from tools.base.phrases import join, t
from tools.base.values import Json, clean_text
from tools.contract import ToolSpec
from tools.models import ToolVersion, Variable, Versioned
from workflows.actions import audit, bases, dependents, reach, required_sets, rollout, vault
from workflows.actions.bundle_file import Bundle, listed
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.actions.rollout import Trial
from workflows.engine import validation
from workflows.engine.graph import Graph
from workflows.engine.model_spec import ModelSpec
from workflows.engine.plan import Plan, workflows_run_by
from workflows.engine.sameness import is_same_plan
from workflows.models import ModelVersion, Release, Workflow
from workflows.runtime.store import plans, statements

# Whether the request being served may chat with a release that is not public. The site sets it for its examples.
may_preview: ContextVar[Callable[[UUID], bool]] = ContextVar("may_preview", default=lambda _: False)


def workflow_named(principal: Principal, slug: str, *fields: str) -> Workflow:
    workflows = principal.workflows().only(*fields) if fields else principal.workflows()
    try:
        return workflows.get(slug=clean_text(slug))
    except Workflow.DoesNotExist:
        raise _no_such_workflow(slug) from None


def workflow_to_run(principal: Principal, slug: str) -> Workflow:
    """Like `workflow_named`, but quick enough for every message. The draft is not loaded."""
    if not principal.can(Permission.TEST):
        principal.require(Permission.RUN)
    if principal.reaches(slug) and (workflow := statements.workflow_without_its_draft(clean_text(slug))):
        return workflow
    raise _no_such_workflow(slug)


def _no_such_workflow(slug: str) -> NotFound:
    return NotFound(t("There is no workflow {slug}.", slug=clean_text(slug)))


def locked_workflow(principal: Principal, slug: str) -> Workflow:
    return Workflow.objects.select_for_update(no_key=True).get(id=workflow_named(principal, slug, "id").id)


def live_id_of(workflow: Workflow) -> UUID:
    slug, release_id = workflow.slug, workflow.live_id
    if not release_id:
        raise NotFound(
            t(
                "The workflow {slug} is not published. Publish it in the builder, or import it with --publish.",
                slug=slug,
            )
        )
    return release_id


def chat_graph(slug: str) -> Graph:
    """The live graph of a workflow that has a chat.

    Any other raises NotFound, so visitors cannot tell that it exists.
    """
    workflow = statements.workflow_without_its_draft(slug)
    release_id = workflow.live_id if workflow else None
    graph = plans.of_release(release_id).graph if release_id else None
    if graph and (graph.public or graph.chat.signing_secret):
        return graph
    if graph and release_id and may_preview.get()(release_id):
        return graph.model_copy(update={"public": True})
    raise NotFound(t("There is no public chat at this address."))


def live_for(principal: Principal) -> list[Release]:
    """The live releases that the principal may run. Their plans are not loaded: use `plans.of_release` for those."""
    live = Release.objects.filter(id__in=principal.workflows().values("live")).select_related("workflow")
    return list(live.defer("plan", "workflow__draft").order_by("workflow__slug"))


def draft_plan(workflow: Workflow) -> Plan:
    return plan_of(Graph.model_validate(workflow.draft), Bundle())


def plan_of(graph: Graph, incoming: Bundle) -> Plan:
    """The graph with the tools and models that it names, as far as they exist: the bundle's, or else the latest."""
    nodes, given = validation.all_nodes(graph).values(), {tool.name: tool for tool in incoming.tools}

    def written(names: set[str]) -> dict[str, Json]:
        found = _named(names, incoming.tools, ToolVersion)
        return {name: given[name].as_written() if name in given else spec for name, spec in found.items()}

    called = {name for node in nodes for name in node.tool_names()} | graph.notifying_tools
    plan = Plan(
        graph=graph,
        tools=dict(sorted(guards.with_tools_named(called, written).items())),
        models=_named({name for node in nodes for name in node.model_names()}, incoming.models, ModelVersion),
    )
    plan = plan.with_env(Variable.values_of(plan.variable_names))
    inner = _live_plans(slugs_run_by(plan))
    return plan.model_copy(update={"workflows": inner}) if inner else plan


def slugs_run_by(plan: Plan) -> list[str]:
    """The workflows that its nodes run as tools. A tool that is only named by a guard runs none."""
    if not workflows_run_by(plan.tools.values()):
        return []
    called = {name for node in validation.all_nodes(plan.graph).values() for name in node.tool_names()}
    return workflows_run_by(tool for name, tool in plan.tools.items() if name in called)


def _named(names: set[str], incoming: Sequence[ToolSpec | ModelSpec], table: type[Versioned]) -> dict[str, Json]:
    found: dict[str, Json] = {spec.name: spec for spec in incoming if spec.name in names}
    found |= {name: row.spec for name, row in table.latest(names - found.keys()).items()}
    return dict(sorted(found.items()))


def _live_plans(slugs: Collection[str]) -> dict[str, Plan]:
    live = Workflow.objects.filter(slug__in=slugs, live__isnull=False).order_by("slug").values_list("slug", "live")
    return {slug: plans.of_release(release_id) for slug, release_id in live}


def check(plan: Plan) -> None:
    """Refuses a plan that cannot be published. It may take long, so call it outside a transaction."""
    if problems := validation.problems(plan):
        raise _unpublishable(plan, problems)


def _unpublishable(plan: Plan, problems: list[str]) -> Refusal:
    return Refusal(listed(t("The workflow {graph} cannot be published:", graph=plan.graph.slug), problems))


@transaction.atomic
def publish(
    principal: Principal, workflow: Workflow, plan: Plan, note: str = "", trial: Trial | None = None
) -> Release:
    """Takes a plan that has passed `check`. With a `trial`, the release goes beside the live one, not in its place."""
    principal.require(Permission.PUBLISH)
    if problems := bases.missing_for(plan):
        raise _unpublishable(plan, problems)
    vault.bind_for(plan)
    if principal.slugs is None:  # this is how a tool is taken away from the people who are limited to the workflow
        workflow.set_aside.all().delete()
    frozen = plan.as_written()
    if workflow.live and is_same_plan(workflow.live.plan, frozen, with_positions=True):
        if trial:
            raise Refusal(t("The draft is the same as the live release, so there is nothing to try."))
        _add_note(workflow.live, note)
        rollout.set_live(workflow, workflow.live)
        return workflow.live
    if trial and not workflow.live:
        raise Refusal(t("A trial needs a live release to stand beside. Publish this one to everyone."))
    required_sets.check(workflow, plan)
    release = workflow.candidate
    if not release or not is_same_plan(release.plan, frozen, with_positions=True):
        number = (workflow.releases.aggregate(last=Max("number"))["last"] or 0) + 1
        release = workflow.releases.create(number=number, plan=frozen, by=principal.name)
    _add_note(release, note)
    if trial:
        rollout.put_on_trial(principal, workflow, release, trial)
    else:
        rollout.set_live(workflow, release)
        audit.record(principal, "workflow.published", workflow.slug, release=release.number)
    return release


def _add_note(release: Release, note: str) -> None:
    """Appends a note. A release that is published again, such as a promoted canary, keeps its earlier note too."""
    if (note := clean_text(note).strip()) and note not in release.note.split("\n"):
        release.note = f"{release.note}\n{note}".strip()
        release.save(update_fields=["note"])


@transaction.atomic
def unpublish(principal: Principal, slug: str, *, confirmed: bool = False) -> None:
    principal.require(Permission.PUBLISH)
    workflow = locked_workflow(principal, slug)
    if not workflow.live_id:
        return
    if not confirmed and (effects := on_losing(principal, slug)):
        raise Unconfirmed(join("\n", effects))
    rollout.set_live(workflow, None)
    audit.record(principal, "workflow.unpublished", slug)


def on_losing(principal: Principal, slug: str) -> list[str]:
    """What unpublishing or deleting a workflow does to those that run it, in sentences."""
    principal.require(Permission.BUILD, Permission.PUBLISH)
    effects = []
    if live := dependents.running_workflow(slug, principal.reaches):
        effects.append(
            t("Published releases of {listed} go on running their own copy of it.", listed=dependents.listed(live))
        )
    if drafts := dependents.drafts_with_tools({row.name for row in dependents.tools_running(slug)}, principal.reaches):
        effects.append(
            t(
                "The drafts of {listed} run it, and cannot be tested or published without it.",
                listed=dependents.listed(drafts),
            )
        )
    return effects


def for_testing(workflow: Workflow, plan: Plan) -> UUID:
    """Freezes a plan without publishing it."""
    frozen = plan.as_written()
    latest = workflow.releases.filter(number=None).order_by("-created_at").first()
    if latest and is_same_plan(latest.plan, frozen, with_positions=True):  # its trace is played back on it
        return latest.id
    return workflow.releases.create(plan=frozen).id


def testable_draft_id(principal: Principal, slug: str) -> UUID:
    principal.require(Permission.TEST)
    workflow = workflow_named(principal, slug)
    reach.check_plan(principal, plan := draft_plan(workflow))
    if problems := validation.problems(plan):
        raise Refusal(listed(t("The draft cannot run yet:"), problems))
    return for_testing(workflow, plan)


def has_unpublished_changes(workflow: Workflow, tools: dict[str, ToolVersion], models: dict[str, ModelVersion]) -> bool:
    """Whether publishing would change more than the layout. `tools` and `models` are the latest versions."""
    if not workflow.live:
        return True
    live = workflow.live.plan
    now = {
        "graph": workflow.draft,
        "tools": {name: tools[name].spec for name in live["tools"] if name in tools},
        "models": {name: models[name].spec for name in live["models"] if name in models},
    }
    if live.get("env"):
        now["env"] = Variable.values_of(live["env"])
    if live.get("workflows"):
        now["workflows"] = {slug: plan.as_written() for slug, plan in _live_plans(live["workflows"]).items()}
    return not is_same_plan(now, live, with_words=True)
