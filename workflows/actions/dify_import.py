"""Imports an app that was exported from Dify, as a draft."""

from dataclasses import dataclass
from itertools import count

from tools import secrets
from tools.base.phrases import t
from workflows.actions import bundle_file, bundles, vault
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.dify import converting, export, naming
from workflows.dify.converting import Converted
from workflows.dify.report import TOPICS, Remark
from workflows.models import ModelVersion


@dataclass
class DifyReport:
    would_replace: list[str]  # if any, nothing was imported
    slug: str
    name: str
    tools: list[str]
    remarks: list[Remark]


def import_app(
    principal: Principal, content: bytes, model: str, *, replace: bool = False, as_a_copy: bool = False
) -> DifyReport:
    """The same file again changes nothing. What was edited since is replaced only on request, and a secret never."""
    principal.require(Permission.BUILD)
    converted = converting.convert(content, model, _free_slug(principal, content) if as_a_copy else "")
    bundle = bundle_file.checked(converted.bundle)
    slug, name = bundle.workflows[0].slug, bundle.workflows[0].name_in()
    if not replace and (clashes := bundles.would_replace(principal, bundle)):
        return DifyReport(clashes, slug, name, [], [])
    imported = bundles.import_bundle(principal, bundle)
    slug = imported["workflows"][0]["slug"]  # a person who is limited to some workflows gets one of their own
    remarks = [*_store_secrets(principal, converted), *converted.remarks]
    if left_out := imported["left_out"]:
        text = t(
            "Only an admin can import tools. Ask one to import this file too, for {names}.", names=", ".join(left_out)
        )
        remarks.append(Remark("supply", text, []))
    if any(node.config.get("model") for _, node in bundle.workflows[0].walk()) and not ModelVersion.latest([model]):
        remarks.append(Remark("supply", t("Add a model called {name} under Models.", name=model), []))
    return DifyReport([], slug, name, imported["tools"], sorted(remarks, key=lambda each: TOPICS.index(each.topic)))


def _free_slug(principal: Principal, content: bytes) -> str:
    stem = naming.slug_for(export.read(content).app.name)
    slugs = (f"{stem}-{number}" for number in count(2))
    # The import adds a mark to the slug of a person who is limited to some workflows.
    return next(slug for slug in slugs if not principal.workflows().filter(slug__startswith=slug).exists())


def _store_secrets(principal: Principal, converted: Converted) -> list[Remark]:
    remarks = []
    for name, place in converted.secret_places.items() if principal.can(Permission.MANAGE_SECRETS) else ():
        value = converted.secret_values.get(name)
        if value and secrets.unset({name}):
            vault.store(principal, name, value)
        if secrets.unset({name}):
            text = t(
                "The export has no value for {place}. Set the secret {name} under Secrets.", name=name, place=place
            )
        elif value and secrets.holds(name, value):
            text = t("The key in {place} is now the secret {name}.", name=name, place=place)
        else:
            text = t("The secret {name}, for {place}, already had a value, and keeps it.", name=name, place=place)
        remarks.append(Remark("secret", text, []))
    return remarks
