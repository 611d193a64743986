"""The list of workflows, and a workflow's draft."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import Field

from callboard import examples
from callboard.builder.routing import Request, route
from tools.base import languages
from tools.base.definition import Definition
from tools.models import ToolVersion
from tools.schema import schemas
from workflows.actions import bundle_file, bundles, draft_findings, drafts, releases
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.actions.rollout import Trial
from workflows.engine import validation
from workflows.engine.graph import Graph
from workflows.engine.plan import Plan
from workflows.engine.validation import Finding
from workflows.models import ModelVersion, Workflow
from workflows.nodes.set import Set


@dataclass
class PublishState:
    """How a draft stands to what is live."""

    release: int | None
    is_public: bool
    has_changes: bool


@dataclass
class WorkflowRow:
    slug: str
    name: str
    edited_at: datetime
    edited_by: str
    publish_state: PublishState


@dataclass
class DraftCheck:
    revision: int
    publish_state: PublishState
    findings: list[Finding]
    outputs: dict[str, dict[str, Any]]  # the paths under each node's id and under `inputs`, each with its schema


@dataclass
class Draft:
    graph: Graph
    check: DraftCheck


@route("GET", "/workflows", Permission.VIEW_WORKFLOWS)
def list_workflows(request: Request) -> list[WorkflowRow]:
    tools, models = ToolVersion.latest(), ModelVersion.latest()
    return [
        WorkflowRow(
            each.slug,
            languages.pick(each.draft.get("name"), languages.of_request(request.headers)) or each.slug,
            each.edited_at,
            each.edited_by,
            _publish_state(each, tools, models),
        )
        for each in request.auth.principal.workflows().select_related("live").order_by("-edited_at")
    ]


class NewWorkflow(Definition):
    name: str = Field(min_length=1, max_length=200)
    template: str | None = None
    like: Graph | None = None


@route("POST", "/workflows", Permission.BUILD)
def create_workflow(request: Request, body: NewWorkflow) -> str:
    if body.template:
        return examples.use_as_template(request.auth.principal, body.template, body.name).slug
    return drafts.create(request.auth.principal, body.name, body.like or drafts.EMPTY).slug


@route("GET", "/workflows/{slug}", Permission.VIEW_WORKFLOWS)
def read_draft(request: Request, slug: str) -> Draft:
    workflow = releases.workflow_named(request.auth.principal, slug)
    return Draft(Graph.model_validate(workflow.draft), _check(request.auth.principal, workflow))


class Revision(Definition):
    revision: int


class Publication(Revision):
    note: str = Field(default="", max_length=2000)
    trial: Trial | None = None


class Edit(Revision):
    graph: Graph


@route("PUT", "/workflows/{slug}", Permission.BUILD)
def save_draft(request: Request, slug: str, body: Edit) -> DraftCheck:
    return _check(request.auth.principal, drafts.save(request.auth.principal, slug, body.revision, body.graph))


@route("DELETE", "/workflows/{slug}", Permission.BUILD)
def delete_workflow(request: Request, slug: str, confirmed: bool = False) -> None:
    drafts.delete(request.auth.principal, slug, confirmed=confirmed)


@route("POST", "/workflows/{slug}/release", Permission.PUBLISH)
def publish(request: Request, slug: str, body: Publication) -> DraftCheck:
    drafts.publish(request.auth.principal, slug, body.revision, body.note, body.trial)
    return _check(request.auth.principal, releases.workflow_named(request.auth.principal, slug))


@route("DELETE", "/workflows/{slug}/release", Permission.PUBLISH)
def unpublish(request: Request, slug: str, confirmed: bool = False) -> DraftCheck:
    releases.unpublish(request.auth.principal, slug, confirmed=confirmed)
    return _check(request.auth.principal, releases.workflow_named(request.auth.principal, slug))


@route("GET", "/workflows/{slug}/bundle", Permission.BUILD)
def export_bundle(request: Request, slug: str) -> str:
    return bundle_file.write(bundles.export(request.auth.principal, slug))


@dataclass
class Imported:
    would_replace: list[str]  # if any, nothing was imported
    workflows: list[str]
    tools_and_models: list[str]
    left_out: list[str]
    unset_secrets: list[str]
    knowledge: list[str]


@route("POST", "/bundles", Permission.BUILD)
def import_bundle(request: Request, replace: bool = False) -> Imported:
    bundle = bundle_file.read(request.body)
    if not replace and (clashes := bundles.would_replace(request.auth.principal, bundle)):
        return Imported(clashes, [], [], [], [], [])
    report = bundles.import_bundle(request.auth.principal, bundle)
    slugs = [each["slug"] for each in report["workflows"]]
    defined = report["tools"] + report["models"]
    return Imported([], slugs, defined, report["left_out"], report["unset_secrets"], report["knowledge"])


def _publish_state(workflow: Workflow, tools: dict[str, ToolVersion], models: dict[str, ModelVersion]) -> PublishState:
    if not workflow.live:
        return PublishState(None, is_public=False, has_changes=True)
    is_public = workflow.live.plan["graph"].get("public", False)
    return PublishState(workflow.live.number, is_public, releases.has_unpublished_changes(workflow, tools, models))


def _check(principal: Principal, workflow: Workflow) -> DraftCheck:
    plan = releases.draft_plan(workflow)
    publish_state = _publish_state(workflow, ToolVersion.latest(plan.tools), ModelVersion.latest(plan.models))
    return DraftCheck(workflow.revision, publish_state, draft_findings.of(principal, plan), _outputs(plan))


def _outputs(plan: Plan) -> dict[str, dict[str, Any]]:
    nodes, found = validation.all_nodes(plan.graph), {}
    for node_id, node in nodes.items():
        names = [*node.outputs, *(["error"] if "error" in node.ports() else [])]
        shapes: Any = {"properties": {name: {} for name in names} | validation.known_outputs(node, plan)}
        found[node_id] = schemas.fields_by_path(shapes, depth=4)
    found["vars"] = {name: {} for node in nodes.values() for name in node.variables}
    kept = (node.values for node in nodes.values() if isinstance(node, Set) and node.keep == "user")
    found["memory"] = found.get("memory") or {name: {} for values in kept for name in values}
    return found | {"inputs": schemas.fields_by_path(validation.readable_inputs(nodes))}
