"""Importing and exporting bundles."""

import re
from collections import defaultdict
from collections.abc import Iterable

from django.db import IntegrityError, transaction

from tools import credentials, secrets
from tools.contract import ToolSpec
from tools.errors import Conflict
from tools.models import ToolVersion
from tools.values import Json, dump, fingerprint
from workflows.actions import audit, drafts, releases
from workflows.actions.bundle_file import Bundle
from workflows.actions.callers import Caller
from workflows.engine import validation
from workflows.engine.graph import Graph
from workflows.engine.model_spec import ModelSpec
from workflows.engine.plan import Plan, workflows_run_by
from workflows.models import ModelVersion, Workflow


def import_bundle(caller: Caller, bundle: Bundle, *, publish: bool = False) -> dict[str, Json]:
    """All or nothing. Returns a report of what was imported. Only an admin's import takes tools and models."""
    taken = bundle if caller.is_admin else Bundle(workflows=bundle.workflows)
    try:
        with transaction.atomic():
            report = _import(caller, taken, publish=publish)
    except IntegrityError:
        raise Conflict("Another import changed the same names at the same time. Try again.") from None
    defined = [model.name for model in bundle.models] + [tool.name for tool in bundle.tools]
    return report | {"left_out": [] if caller.is_admin else defined}


def would_replace(caller: Caller, bundle: Bundle) -> list[str]:
    """The names under which an import would change something."""
    saved = dict(
        Workflow.objects.filter(slug__in=[each.slug for each in bundle.workflows]).values_list("slug", "draft")
    )
    names = [each.slug for each in bundle.workflows if saved.get(each.slug) not in (None, each.as_written())]
    for table, specs in ((ToolVersion, bundle.tools), (ModelVersion, bundle.models)) if caller.is_admin else ():
        stored = table.latest(spec.name for spec in specs)
        names += [spec.name for spec in specs if spec.name in stored and stored[spec.name].spec != spec.as_written()]
    return names


def _import(caller: Caller, bundle: Bundle, *, publish: bool) -> dict[str, Json]:
    models = [_with_key_as_secret(model) for model in bundle.models]
    tools = [_with_passwords_as_secrets(tool) for tool in bundle.tools]
    needed = _bind_secrets(tools, models)
    for added in ModelVersion.add([model.as_written() for model in models]):
        audit.record(caller, "model.saved", added.name, version=added.version)
    for tool in ToolVersion.add([tool.as_written() for tool in tools]):
        audit.record(caller, "tool.saved", tool.name, version=tool.version)
    return {
        "models": [model.name for model in models],
        "tools": [tool.name for tool in bundle.tools],
        "workflows": _import_workflows(caller, bundle.workflows, publish=publish),
        "unset_secrets": secrets.unset(needed),
    }


def _bind_secrets(tools: Iterable[ToolSpec], models: Iterable[ModelSpec]) -> set[str]:
    """Binds each secret that these use to where they send it, and returns the names."""
    destinations = defaultdict(set)
    for names, origin in [
        *(({name}, each) for tool in tools for name, origins in tool.destinations.items() for each in origins),
        *((model.secret_names, model.origin) for model in models if not model.local),
    ]:
        for name in names:
            destinations[name].add(str(origin))
    for name in sorted(destinations):
        secrets.bind(name, destinations[name])
    return set(destinations)


def _import_workflows(caller: Caller, graphs: list[Graph], *, publish: bool) -> list[dict[str, Json]]:
    """One that another runs as a tool is published first."""
    saved, reports = {graph.slug: _save(caller, graph) for graph in graphs}, {}
    for slug, workflow in saved.items():
        for each in _with_those_it_runs(workflow) if publish and len(saved) > 1 else [slug]:
            if each in saved and each not in reports:
                reports[each] = _finish(caller, saved[each], publish=publish)
    return [reports[slug] for slug in saved]


def _with_those_it_runs(workflow: Workflow, seen: set[str] | None = None) -> dict[str, Plan]:
    """Their drafts, the innermost first."""
    plan, found, seen = releases.draft_plan(workflow), dict[str, Plan](), {workflow.slug} if seen is None else seen
    for inner in Workflow.objects.filter(slug__in=workflows_run_by(plan.tools.values())).order_by("slug"):
        if inner.slug not in seen:
            seen.add(inner.slug)
            found |= _with_those_it_runs(inner, seen)
    return found | {workflow.slug: plan}


def _save(caller: Caller, graph: Graph) -> Workflow:
    workflow, _ = Workflow.objects.select_for_update(no_key=True).get_or_create(slug=graph.slug)
    if dump(workflow.draft) != dump(graph.as_written()):
        drafts.replace(caller, workflow, graph.as_written())
        audit.record(caller, "workflow.imported", graph.slug)
    return workflow


def _finish(caller: Caller, workflow: Workflow, *, publish: bool) -> dict[str, Json]:
    plan = releases.draft_plan(workflow)
    graph = plan.graph
    if not publish:
        return {"slug": graph.slug, "release": None, "chat": None, "problems": validation.problems(plan)}
    number = releases.publish(caller, workflow, plan).number
    return {
        "slug": graph.slug,
        "release": number,
        "chat": f"/chat/{graph.slug}" if graph.public else None,
        "problems": [],
    }


def _with_passwords_as_secrets(tool: ToolSpec) -> ToolSpec:
    tool, found = credentials.without_typed_fields(tool)
    for name, value in found.items():
        secrets.store(name, value)
    return tool


def _with_key_as_secret(model: ModelSpec) -> ModelSpec:
    """A key that was typed into the bundle moves to a secret, so that it is never stored or exported in the clear."""
    if not model.api_key or model.secret_names:
        return model
    # Named after the address too: an older release must not send the new key to the old provider.
    mark = fingerprint(model.name, model.base_url.rstrip("/"))[:8]
    name = re.sub("[^A-Z0-9]", "_", f"KEY_{model.name[:64]}_{mark}".upper())
    secrets.store(name, model.api_key)
    return ModelSpec.model_validate(model.as_written() | {"api_key": f"{{{{ secrets.{name} }}}}"})


def export(caller: Caller, slug: str) -> dict[str, Json]:
    """With the workflows that it runs as tools. Only an admin's export holds the tools and models."""
    plans = list(_with_those_it_runs(releases.workflow_named(slug)).values())[::-1]
    graphs = [plan.graph.as_written() for plan in plans]
    if not caller.is_admin:
        return {"callboard": 1, "workflows": graphs[:1]}
    return {
        "callboard": 1,
        "models": [*{name: each.as_written() for plan in plans for name, each in plan.models.items()}.values()],
        "tools": [*{name: each.as_written() for plan in plans for name, each in plan.tools.items()}.values()],
        "workflows": graphs,
    }
