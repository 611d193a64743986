"""Describing a workflow, or a change to one, for a model to draft."""

from dataclasses import dataclass

from callboard.builder.routing import Request, route
from workflows.actions.permissions import Permission
from workflows.drafting import proposals
from workflows.drafting.proposals import JudgedReply, Wish
from workflows.models import ModelVersion


@dataclass
class Writer:
    name: str
    is_local: bool


@route("GET", "/proposals/models", Permission.BUILD)
def list_writers(request: Request) -> list[Writer]:
    """The first is chosen at first. So the small local model comes after the others, and those for embeddings last."""
    models = ModelVersion.latest()
    writers = (Writer(name, bool(row.spec.get("local"))) for name, row in models.items())
    return sorted(writers, key=lambda writer: (models[writer.name].seems_to_embed, writer.is_local))


@route("POST", "/proposals", Permission.BUILD)
def propose(request: Request, body: Wish) -> JudgedReply:
    return proposals.attempt(request.auth.principal, body)


@route("DELETE", "/proposals/{ticket}", Permission.BUILD)
def cancel_proposal(request: Request, ticket: str) -> None:
    proposals.cancel(request.auth.principal, ticket)
