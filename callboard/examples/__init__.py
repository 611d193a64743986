"""The example workflows, and the model that they use."""

import os
import sqlite3
from contextlib import closing, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from django.conf import settings
from django.db import transaction

from tools.errors import Conflict, Forbidden, NotFound, Refusal
from tools.models import ToolVersion
from tools.values import Json
from workflows.actions import audit, bundle_file, bundles, drafts, releases
from workflows.actions.bundle_file import Bundle
from workflows.actions.callers import OPERATOR, Caller
from workflows.engine.graph import Graph
from workflows.engine.model_spec import ModelSpec
from workflows.engine.plan import Plan
from workflows.models import ModelVersion, Workflow

SLUGS = ("shop", "weather", "restaurant", "flights", "sales")
MODEL = "examples"
OPENAI_URL, OPENAI_MODEL = "https://api.openai.com/v1", "gpt-5.4-mini"


def install() -> list[str]:
    """Adds the examples that are missing, and points the others at the model that the environment names.

    Nothing that a user has made or edited is replaced. Returns lines to show at start-up.
    """
    bundles.import_bundle(OPERATOR, bundle_file.checked({"models": [_model_from_environment()]}))
    model = ModelSpec.model_validate(ModelVersion.latest([MODEL])[MODEL].spec)
    notes = [_describe(model)]
    for slug in SLUGS:
        if workflow := Workflow.objects.filter(slug=slug).first():
            try:
                _switch_model(workflow, model)
            except Conflict:
                notes.append(f"The example {slug} keeps its earlier model until its required test sets pass.")
            continue
        if audit.has("workflow.deleted", slug):
            continue
        bundle = bundle_of(slug)
        if taken := ToolVersion.latest(tool.name for tool in bundle.tools):
            notes.append(f"The example {slug} was left out: you have a tool called {min(taken)}.")
        else:
            _make_its_database(slug)
            bundles.import_bundle(OPERATOR, bundle, publish=True)
    return notes


@cache
def bundle_of(slug: str) -> Bundle:
    if slug not in SLUGS:
        raise NotFound(f"There is nothing called {slug}.")
    return bundle_file.read(Path(__file__).with_name(f"{slug}.yaml").read_bytes())


@transaction.atomic
def use_as_template(caller: Caller, slug: str, name: str) -> Workflow:
    """A copy of an example. It adds the example's tools that are missing, and changes none that exists."""
    bundle = bundle_of(slug)
    present = ToolVersion.latest(tool.name for tool in bundle.tools)
    if missing := [tool for tool in bundle.tools if tool.name not in present]:
        if not caller.is_admin:
            raise Forbidden("This template needs tools that are not here yet. Ask an admin to use it first.")
        _make_its_database(slug)
        bundles.import_bundle(caller, Bundle(tools=missing))
    graph, models = bundle.workflows[0].as_written(), ModelVersion.latest()
    for node in graph["nodes"]:
        if node.get("config", {}).get("model") == MODEL and models and MODEL not in models:
            node["config"]["model"] = min(models)
    return drafts.create(caller, name, Graph.model_validate(graph))


def published() -> list[Graph]:
    graphs = []
    for slug in SLUGS:
        with suppress(NotFound):
            graphs.append(releases.chat_graph(slug))
    return graphs


def remake_databases() -> None:
    """A backup leaves out the examples' made-up figures."""
    for slug in SLUGS:
        if ToolVersion.latest(tool.name for tool in bundle_of(slug).tools):
            _make_its_database(slug)


def _make_its_database(slug: str) -> None:
    script, target = Path(__file__).with_name(f"{slug}.sql"), settings.HOME / f"{slug}.sqlite3"
    if script.exists() and not target.exists():
        with closing(sqlite3.connect(target)) as database:
            database.executescript(script.read_text(encoding="utf-8"))


def _model_from_environment() -> dict[str, Json]:
    key, url, model = (os.environ.get(f"OPENAI_{name}", "").strip() for name in ("API_KEY", "BASE_URL", "MODEL"))
    if not key and not url:
        return {"name": MODEL, "local": True}
    if not model and url.rstrip("/") not in ("", OPENAI_URL):
        raise Refusal("OPENAI_BASE_URL is set, so the examples also need OPENAI_MODEL: the model's name there.")
    return {"name": MODEL, "base_url": url or OPENAI_URL, "model": model or OPENAI_MODEL, "api_key": key or None}


def _describe(model: ModelSpec) -> str:
    if not model.local:
        return f"The examples use {model.model} at {model.origin}."
    if find_spec("xllamacpp"):
        return "The examples use a small model on this machine, downloaded at first use (705 MB)."
    return 'The examples need a model: set OPENAI_API_KEY, or run `pip install ".[local]"`.'


def _switch_model(workflow: Workflow, model: ModelSpec) -> None:
    if workflow.live and workflow.live.plan["models"].get(MODEL, model.as_written()) != model.as_written():
        live = Plan.model_validate(workflow.live.plan)
        releases.publish(OPERATOR, workflow, live.model_copy(update={"models": live.models | {MODEL: model}}))
