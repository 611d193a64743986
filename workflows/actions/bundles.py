"""Importing and exporting bundles."""

from dataclasses import dataclass

from django.db import IntegrityError, transaction

from tools import secrets
from tools.base.errors import Conflict
from tools.base.phrases import t
from tools.base.values import Json, dump
from tools.contract import ToolSpec
from tools.models import ToolVersion, Variable
from workflows.actions import audit, bases, drafts, reach, releases, vault
from workflows.actions.bundle_file import Bundle
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.actions.typed_secrets import TypedSecrets, When
from workflows.engine import validation
from workflows.engine.graph import Graph
from workflows.engine.model_spec import ModelSpec
from workflows.engine.plan import Plan, destinations_of, workflows_run_by
from workflows.models import ModelVersion, Workflow


@dataclass(frozen=True)
class Prepared:
    """An import that has passed the long checks. In its transaction they would, on SQLite, hold up every writer."""

    bundle: Bundle
    taken: Bundle  # what the principal may import, with keys and passwords moved to `typed`
    typed: TypedSecrets
    publish: bool
    plans: dict[str, Plan]
    problems: dict[str, list[str]]  # by slug, what keeps a draft from being published
    destinations: dict[str, set[str]]
    unset_variables: list[str]


def import_bundle(
    principal: Principal, bundle: Bundle, *, publish: bool = False, live: When | None = "later"
) -> dict[str, Json]:
    """Imports the whole bundle or nothing, and returns a report. Tools and models are imported only for an admin."""
    return carry_out(principal, prepare(principal, bundle, publish=publish, live=live))


def prepare(principal: Principal, bundle: Bundle, *, publish: bool, live: When | None = "later") -> Prepared:
    principal.require(Permission.BUILD)
    typed = TypedSecrets(live, about_to_publish=[graph.slug for graph in bundle.workflows] if publish else [])
    models = [typed.without_key(model) for model in bundle.models if principal.can(Permission.MANAGE_TOOLS)]
    tools = [typed.without_passwords(tool) for tool in bundle.tools if principal.can(Permission.MANAGE_TOOLS)]
    taken = _within_reach(principal, bundle).model_copy(update={"models": models, "tools": tools})
    plans = _plans_of(taken, publish=publish)
    for plan in plans.values() if publish else ():
        reach.check_plan(principal, plan)
    readers: list[ToolSpec | ModelSpec | Plan] = [*tools, *models, *plans.values()]
    env = Variable.values_of(needed := {name for each in readers for name in each.variable_names})
    destinations = destinations_of((tool.with_env(env) for tool in tools), (model.with_env(env) for model in models))
    problems = {slug: [] if publish else validation.problems(plan) for slug, plan in plans.items()}
    return Prepared(bundle, taken, typed, publish, plans, problems, destinations, sorted(needed - env.keys()))


def carry_out(principal: Principal, prepared: Prepared) -> dict[str, Json]:
    principal.require(Permission.BUILD)
    bundle, taken, typed, publish = prepared.bundle, prepared.taken, prepared.typed, prepared.publish
    plans, problems, destinations = prepared.plans, dict(prepared.problems), prepared.destinations
    try:
        with transaction.atomic():
            for name, value in typed.values.items():
                secrets.store(name, value)
            for name in sorted(destinations):
                secrets.bind(name, destinations[name])
            _save_definitions(principal, taken)
            reports = {slug: _save(principal, plan, publish=publish) for slug, plan in plans.items()}
            vault.drop_old_origins()
    except IntegrityError:
        raise Conflict(t("Another import changed the same names at the same time. Try again.")) from None
    of_webhooks = {trigger.secret for graph in bundle.workflows for trigger in graph.triggers if trigger.secret}
    for slug in () if publish else plans:
        problems[slug] = problems[slug] + bases.missing_for(plans[slug])
    not_theirs = [base.name for base in bundle.knowledge if base not in taken.knowledge]
    defined = [model.name for model in bundle.models] + [tool.name for tool in bundle.tools]
    return {
        "models": [model.name for model in taken.models],
        "knowledge": [base.name for base in taken.knowledge],
        "tools": [tool.name for tool in taken.tools],
        "workflows": [reports[graph.slug] | {"problems": problems[graph.slug]} for graph in taken.workflows],
        "unset_secrets": secrets.unset(set(destinations) | of_webhooks),
        "unset_variables": prepared.unset_variables,
        "kept_secrets": typed.left_alone,
        "left_out": ([] if principal.can(Permission.MANAGE_TOOLS) else defined) + not_theirs,
    }


def would_replace(principal: Principal, bundle: Bundle) -> list[str]:
    """The names under which an import would change something."""
    principal.require(Permission.BUILD)
    bundle = _within_reach(principal, bundle)
    saved = dict(
        Workflow.objects.filter(slug__in=[each.slug for each in bundle.workflows]).values_list("slug", "draft")
    )
    names = [each.slug for each in bundle.workflows if saved.get(each.slug) not in (None, each.as_written())]
    names += bases.would_change(bundle.knowledge)
    if not principal.can(Permission.MANAGE_TOOLS):
        return names
    for table, specs in ((ToolVersion, bundle.tools), (ModelVersion, bundle.models)):
        stored = table.latest(spec.name for spec in specs)
        names += [spec.name for spec in specs if spec.name in stored and stored[spec.name].spec != spec.as_written()]
    return names


def _within_reach(principal: Principal, bundle: Bundle) -> Bundle:
    """What a limited principal imports: only its own bases, and under new slugs any workflows that are not its own."""
    if principal.slugs is None:
        return bundle
    graphs = []
    for graph in bundle.workflows:
        slugs = [graph.slug] if principal.reaches(graph.slug) else drafts.slugs_for(principal, graph.slug)
        slug = next(
            each for each in slugs if principal.reaches(each) or not Workflow.objects.filter(slug=each).exists()
        )
        reach.check_draft(principal, graph, Workflow.objects.filter(slug=slug).first())
        graphs.append(graph.model_copy(update={"slug": slug}))
    if len({graph.slug for graph in graphs}) < len(graphs):
        raise Conflict(t("Two of these workflows would get the same slug. Import them one at a time."))
    return bundle.model_copy(
        update={"workflows": graphs, "knowledge": bases.that_may_be_saved(principal, bundle.knowledge)}
    )


def _plans_of(bundle: Bundle, *, publish: bool) -> dict[str, Plan]:
    """The plans as they will be once the bundle is in. With `publish`, one that cannot be published is refused."""
    graphs, plans = {graph.slug: graph for graph in bundle.workflows}, dict[str, Plan]()

    def add(graph: Graph) -> None:
        plan = releases.plan_of(graph, bundle)
        # A nested workflow that is also in the bundle is frozen in the bundle's version, not in its live one.
        if publish:
            slugs = releases.slugs_run_by(plan)
            for slug in slugs:
                if slug in graphs:
                    add(graphs.pop(slug))
            inner = {slug: found for slug in slugs if (found := plans.get(slug) or plan.workflows.get(slug))}
            plan = plan.model_copy(update={"workflows": inner}) if inner else plan
            releases.check(plan)
        plans[graph.slug] = plan

    while graphs:
        add(graphs.pop(next(iter(graphs))))
    return plans


def _save_definitions(principal: Principal, bundle: Bundle) -> None:
    saved_models = ModelVersion.add([model.as_written() for model in bundle.models])
    audit.record_versions(principal, "model.saved", saved_models)
    bases.follow_models([model.name for model in saved_models])
    for base in sorted(bundle.knowledge, key=lambda each: each.name):
        bases.save(principal, base)
    audit.record_versions(principal, "tool.saved", ToolVersion.add([tool.as_written() for tool in bundle.tools]))


def _save(principal: Principal, plan: Plan, *, publish: bool) -> dict[str, Json]:
    graph = plan.graph
    rows = Workflow.objects.select_for_update(no_key=True)
    workflow, is_new = rows.get_or_create({"draft": {"slug": graph.slug}}, slug=graph.slug)
    if is_new:
        drafts.created.send(Workflow, principal=principal, workflow=workflow)
    elif not principal.reaches(graph.slug):
        raise Conflict(t("Another import changed the same names at the same time. Try again."))
    if is_new or dump(workflow.draft) != dump(graph.as_written()):
        drafts.replace(principal, workflow, graph.as_written())
        audit.record(principal, "workflow.imported", graph.slug)
    return {
        "slug": graph.slug,
        "release": releases.publish(principal, workflow, plan).number if publish else None,
        "chat": f"/chat/{graph.slug}" if publish and graph.public else None,
    }


def _with_those_it_runs(workflow: Workflow, seen: set[str] | None = None) -> dict[str, Plan]:
    """The draft plans of this workflow and of those that it runs as tools, the innermost first."""
    plan, found, seen = releases.draft_plan(workflow), dict[str, Plan](), {workflow.slug} if seen is None else seen
    for inner in Workflow.objects.filter(slug__in=workflows_run_by(plan.tools.values())).order_by("slug"):
        if inner.slug not in seen:
            seen.add(inner.slug)
            found |= _with_those_it_runs(inner, seen)
    return found | {workflow.slug: plan}


def export(principal: Principal, slug: str) -> dict[str, Json]:
    """Exports a workflow's draft.

    Only an admin's export also holds its tools, its models, its knowledge bases' settings and the workflows
    that it runs as tools.
    """
    principal.require(Permission.BUILD)
    plans = list(_with_those_it_runs(releases.workflow_named(principal, slug)).values())[::-1]
    plans = [plan for plan in plans if principal.reaches(plan.graph.slug)]
    graphs = [plan.graph.as_written() for plan in plans]
    if not principal.can(Permission.MANAGE_TOOLS):
        return {"callboard": 1, "workflows": graphs[:1]}
    knowledge = bases.as_written({name for plan in plans for name in plan.knowledge_bases})
    embedders = ModelVersion.latest(base["embedding_model"] for base in knowledge if "embedding_model" in base)
    models = {name: each.as_written() for plan in plans for name, each in plan.models.items()}
    return {
        "callboard": 1,
        "models": [*(models | {name: row.spec for name, row in embedders.items()}).values()],
        **({"knowledge": knowledge} if knowledge else {}),
        "tools": [*{name: each.as_written() for plan in plans for name, each in plan.tools.items()}.values()],
        "workflows": graphs,
    }
