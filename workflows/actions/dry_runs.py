"""What an import would change, found without changing it."""

from collections.abc import Iterator

from django.db import transaction

from tools import secrets
from tools.base.values import Json, dump
from tools.models import ToolVersion
from workflows.actions import bases, bundles, changes
from workflows.actions.bundle_file import Bundle
from workflows.actions.changes import Change, Pieces
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine.sameness import is_same_plan
from workflows.models import ModelVersion, Workflow

_ONLY_THE_LAYOUT = "only positions, order or spelled-out defaults differ."


def of_import(principal: Principal, bundle: Bundle, *, publish: bool = False) -> dict[str, Json]:
    """The import's report, with its `diff` as text. It is refused wherever the import would be."""
    principal.require(Permission.BUILD)
    prepared = bundles.prepare(principal, bundle, publish=publish)
    lines = list(_lines(prepared, for_admin=principal.can(Permission.MANAGE_TOOLS)))
    with transaction.atomic():  # the import is made and undone, as some of its checks need what it has stored so far
        report = bundles.carry_out(principal, prepared)
        transaction.set_rollback(True)
    return report | {"diff": "".join(f"{line}\n" for line in lines)}


def _lines(prepared: bundles.Prepared, *, for_admin: bool) -> Iterator[str]:
    shared = changes.of_pieces(*_definitions(prepared.taken), for_admin=for_admin)
    yield from _section("Models, knowledge bases and tools", shared)
    typed = [name for name, value in sorted(prepared.typed.values.items()) if not secrets.holds(name, value)]
    yield from _section("Keys and passwords", [Change("secret", name, _how(name), []) for name in typed])
    stored = {each.slug: each for each in Workflow.objects.filter(slug__in=prepared.plans).select_related("live")}
    for slug, plan in prepared.plans.items():
        workflow = stored.get(slug)
        before = {"graph": workflow.draft, "tools": {}, "models": {}} if workflow else None
        drafted = changes.between(before, {"graph": plan.graph.as_written(), "tools": {}, "models": {}}, for_admin=True)
        yield from _section(f"The draft of {slug}" if workflow else f"The new workflow {slug}", drafted)
        if workflow and not drafted and dump(workflow.draft) != dump(plan.graph.as_written()):
            yield from (f"The draft of {slug}: {_ONLY_THE_LAYOUT}", "")
        if prepared.publish:
            live = workflow.live if workflow else None
            heading = f"Publishing {slug}, " + (
                f"in place of release {live.number}" if live else "which is not live yet"
            )
            published = changes.between(live and live.plan, plan.as_written(), for_admin=for_admin)
            yield from _section(heading, published, shown=[*shared, *drafted])
            if live and not published and not is_same_plan(live.plan, plan.as_written(), with_positions=True):
                yield from (f"{heading}: {_ONLY_THE_LAYOUT}", "")
            if workflow and workflow.candidate:
                yield from (f"Publishing {slug} ends the {workflow.trial} of release {workflow.candidate.number}.", "")


def _how(secret: str) -> changes.How:
    return "added" if secrets.unset({secret}) else "changed"


def _definitions(bundle: Bundle) -> tuple[Pieces, Pieces]:
    """The bundle's definitions as they are stored, and as it has them."""
    before: Pieces = {
        ("model", name): row.spec for name, row in ModelVersion.latest(each.name for each in bundle.models).items()
    }
    before |= {("tool", name): row.spec for name, row in ToolVersion.latest(each.name for each in bundle.tools).items()}
    after: Pieces = {("model", each.name): each.as_written() for each in bundle.models}
    stored = {base["name"]: base for base in bases.as_written([each.name for each in bundle.knowledge])}
    changed = bases.would_change(bundle.knowledge)
    before |= {("knowledge", name): stored[name] for name in changed}
    after |= {
        ("knowledge", each.name): each.as_written()
        for each in bundle.knowledge
        if each.name in changed or each.name not in stored
    }
    return before, after | {("tool", each.name): each.as_written() for each in bundle.tools}


def _section(heading: str, found: list[Change], shown: list[Change] | None = None) -> Iterator[str]:
    """A change that was `shown` earlier is only named."""
    if not found:
        return
    earlier = {(each.part, each.name): each for each in shown or ()}
    yield f"{heading}:"
    for change in found:
        is_repeated = earlier.get((change.part, change.name)) == change
        yield f"  {f'{change.part} {change.name}'.strip()}: {change.how}{', as above' * is_repeated}"
        yield from (f"    {line[0]} {line[1:]}".rstrip() for line in change.lines if not is_repeated)
    yield ""
