"""The example workflows, which are also the templates for new ones."""

import sqlite3
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from django.conf import settings
from django.db import transaction

from tools.base.errors import Forbidden, NotFound
from tools.base.phrases import t
from tools.models import ToolVersion
from workflows.actions import bundle_file, bundles, documents, drafts, releases
from workflows.actions.bundle_file import Bundle
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine.graph import Graph, written_nodes
from workflows.models import KnowledgeBase, ModelVersion, Workflow

SLUGS = ("shop", "weather", "restaurant", "flights", "sales")
# One with a schedule is only a template, as it would otherwise run each night on every installation.
TEMPLATES = (*SLUGS, "late-orders")
MODEL = "examples"


@cache
def bundle_of(slug: str) -> Bundle:
    if slug not in TEMPLATES:
        raise NotFound(t("There is nothing called {name}.", name=slug))
    return bundle_file.read(Path(__file__).with_name(f"{slug}.yaml").read_bytes())


@transaction.atomic
def use_as_template(principal: Principal, slug: str, name: str) -> Workflow:
    """Creates a draft that copies an example. It adds the example's missing tools, and changes no existing one.

    For a limited person it adds nothing, so their workflows must have its tools already.
    """
    principal.require(Permission.BUILD)
    bundle = bundle_of(slug)
    present = ToolVersion.latest(tool.name for tool in bundle.tools)
    if principal.slugs is None and (missing := [tool for tool in bundle.tools if tool.name not in present]):
        if not principal.can(Permission.MANAGE_TOOLS):
            raise Forbidden(t("This template needs tools that are not here yet. Ask an admin to use it first."))
        make_its_database(slug)
        bundles.import_bundle(principal, Bundle(tools=missing))
    if principal.slugs is None:
        add_its_knowledge(principal, slug)
    graph, models = bundle.workflows[0].as_written(), ModelVersion.latest()
    for _, node in written_nodes(graph):
        if node.get("config", {}).get("model") == MODEL and models and MODEL not in models:
            node["config"]["model"] = min(models)
    return drafts.create(principal, name, Graph.model_validate(graph))


def published() -> list[Graph]:
    """The graphs of the live examples that the current request may chat with."""
    graphs = []
    for slug in SLUGS:
        with suppress(NotFound):
            graphs.append(releases.chat_graph(slug))
    return graphs


def remake_databases() -> None:
    """Recreates the installed examples' SQLite files of sample data, which a backup leaves out."""
    for slug in SLUGS:
        if ToolVersion.latest(tool.name for tool in bundle_of(slug).tools):
            make_its_database(slug)


def add_its_knowledge(principal: Principal, slug: str) -> None:
    """Creates the example's missing bases, each with the documents in the folder of its name, and changes no other."""
    for base in bundle_of(slug).knowledge:
        if not KnowledgeBase.objects.filter(name=base.name).exists():
            bundles.import_bundle(principal, Bundle(knowledge=[base]))
            for file in sorted(Path(__file__).with_name(base.name).iterdir()):
                documents.put(principal, base.name, file.name, file.read_bytes())


def make_its_database(slug: str) -> None:
    script, target = Path(__file__).with_name(f"{slug}.sql"), settings.HOME / f"{slug}.sqlite3"
    if script.exists() and not target.exists():
        with closing(sqlite3.connect(target)) as database:
            database.executescript(script.read_text(encoding="utf-8"))
