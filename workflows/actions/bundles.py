"""Importing and exporting bundles."""

import re
from collections import defaultdict

from django.db import IntegrityError, transaction

from tools import secrets
from tools.errors import Conflict
from tools.models import ToolVersion
from tools.values import Json, fingerprint
from workflows.actions import releases
from workflows.actions.bundle_file import Bundle
from workflows.engine import validation
from workflows.engine.model_spec import ModelSpec
from workflows.models import ModelVersion, Workflow


def import_bundle(bundle: Bundle, *, publish: bool) -> dict[str, Json]:
    """All or nothing. Returns a report of what was imported."""
    try:
        with transaction.atomic():
            return _import(bundle, publish=publish)
    except IntegrityError:
        raise Conflict("Another import changed the same names at the same time. Try again.") from None


def _import(bundle: Bundle, *, publish: bool) -> dict[str, Json]:
    models = [_with_key_as_secret(model) for model in bundle.models]
    destinations = defaultdict(set)
    for names, origin in [
        *((tool.secret_names, tool.implementation.origin()) for tool in bundle.tools),
        *((model.secret_names, model.origin) for model in models if not model.local),
    ]:
        for name in names:
            destinations[name].add(str(origin))
    for name in sorted(destinations):
        secrets.bind(name, destinations[name])
    ModelVersion.add([model.as_written() for model in models])
    ToolVersion.add([tool.as_written() for tool in bundle.tools])

    workflows = []
    for graph in bundle.workflows:
        workflow, _ = Workflow.objects.update_or_create(slug=graph.slug, defaults={"draft": graph.as_written()})
        plan = releases.draft_plan(workflow)
        report: dict[str, Json] = {"slug": graph.slug, "release": None, "chat": None, "problems": []}
        if publish:
            report["release"] = releases.publish(workflow, plan).number
            report["chat"] = f"/chat/{graph.slug}" if graph.public else None
        else:
            report["problems"] = validation.problems(plan)
        workflows.append(report)
    return {
        "models": [model.name for model in models],
        "tools": [tool.name for tool in bundle.tools],
        "workflows": workflows,
        "unset_secrets": secrets.unset(set(destinations)),
    }


def _with_key_as_secret(model: ModelSpec) -> ModelSpec:
    """A key that was typed into the bundle moves to a secret, so that it is never stored or exported in the clear."""
    if not model.api_key or model.secret_names:
        return model
    # Named after the origin too: an older release must not send the new key to the old provider.
    name = (
        f"KEY_{re.sub('[^A-Z0-9]', '_', model.name.upper())[:64]}_{fingerprint(model.name, model.origin)[:8].upper()}"
    )
    secrets.store(name, model.api_key)
    return ModelSpec.model_validate(model.as_written() | {"api_key": f"{{{{ secrets.{name} }}}}"})


def export(slug: str) -> dict[str, Json]:
    plan = releases.draft_plan(releases.workflow_named(slug))
    return {
        "callboard": 1,
        "models": [model.as_written() for model in plan.models.values()],
        "tools": [tool.as_written() for tool in plan.tools.values()],
        "workflows": [plan.graph.as_written()],
    }
