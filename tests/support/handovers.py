"""A workflow that hands over, and what staff do through the REST API."""

from django.utils import timezone

from tests.support.bundles import model, node, workflow
from tests.support.processes import eventually
from workflows.models import Handover, Job


def desk(backend, *, timeout=600, edges=(), nodes=(), **fields):
    """A message with the word "person" goes to staff, and any other to the model."""
    case = {"port": "person", "all": [{"left": "{{ message }}", "op": "contains", "right": "person"}]}
    return workflow(
        node("route", "branch", cases=[case]),
        node("staff", "handoff", reason="Asked: {{ message }}", timeout=timeout),
        node("agent", "llm", model="scripted"),
        *nodes,
        edges=[("start", "route"), ("route", "person", "staff"), ("route", "else", "agent"), *edges],
        models=[model(backend)],
        **fields,
    )


def staff_say(admin, run, text="I will see to this.", headers=None, **fields):
    path = f"/conversations/{run['conversation_id']}/messages"
    return admin.ok("POST", path, json={"text": text, **fields}, headers=headers)


def hand_back(admin, run):
    return admin.ok("POST", f"/conversations/{run['conversation_id']}/hand-back")


def owner(admin, run):
    return admin.ok("GET", f"/conversations/{run['conversation_id']}")["with"]


def patience_ends(run):
    """Lets the time come at which the hand-over ends by itself, and returns it once a worker has ended it."""
    handover = Handover.objects.get(conversation=run["conversation_id"], ended_at=None)
    Handover.objects.filter(id=handover.id).update(due_at=timezone.now())
    assert Job.objects.filter(key=run["conversation_id"]).update(due_at=timezone.now())
    return eventually(Handover.objects.filter(id=handover.id, ended_at__isnull=False).first)
