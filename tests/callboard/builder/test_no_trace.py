"""Every route, as an agent, a viewer and a builder who are limited to one workflow, beside another that is hidden.

A new route fails here until these tests know what to send to it. Give a new kind of data to `furnish`, which names it
by its parameter; put a parameter that names nothing in FIXED; and put the route's body in REQUESTS.
"""

import json
import re
from collections import ChainMap
from types import SimpleNamespace
from uuid import uuid4

import jsonschema
import pytest
from django.utils import timezone

from callboard.urls import routing
from tests.support import dify
from tests.support.backend import Backend
from tests.support.bundles import node, workflow
from tests.support.furnished import furnish, like_but_absent
from tests.support.members import new_member
from tools.base.values import dump
from workflows.actions import permissions

DOCUMENT = routing.api.get_openapi_schema(path_prefix="")
OPERATIONS = {
    f"{method.upper()} {path}": operation
    for path, methods in DOCUMENT["paths"].items()
    for method, operation in methods.items()
}
# Parameters that name no workflow's data. None leaves one out.
FIXED = dict.fromkeys(("page", "status", "failed_calls", "source", "whole", "figure", "done", "unsent", "only"))
FIXED |= dict.fromkeys(
    ("start", "only_for", "encoding", "only_look", "timezone", "kind", "newest_first", "count", "messages")
)
FIXED |= {"view": "all", "number": 2, "cron": "0 0 29 2 *", "confirmed": True, "replace": True}
FIXED |= {"choices": None, "as_workbook": None, "file_name": "rows.csv", "ticket": "none"}
FIXED |= {"since": timezone.now().replace(microsecond=0).isoformat()}

CASE = {"spec": {"messages": [{"role": "user", "content": "Hello."}], "calls": []}}
QUESTION = {"model": "scripted", "system": "", "message": "Hello.", "tool_choice": "auto", "temperature": None}


def using(tool, slug):
    return workflow(node("use", "tool", tool=tool, arguments={"text": "x"}), slug=slug)["workflows"][0]


def body(written):
    return lambda _: {"body": written}


# What a route takes besides the values that have its parameters' names: its `body`, and other values for parameters.
REQUESTS = {
    "GET /workflows/{slug}/changes": lambda _: {"release": 2, "since": 1},
    "POST /workflows": lambda of: {"body": {"name": "Copy", "like": using(of["tool"], "copy")}},
    "PUT /workflows/{slug}": lambda of: {"body": {"revision": 2, "graph": using(of["tool"], of["slug"])}},
    "POST /proposals": lambda of: {
        "body": {
            "ticket": "t",
            "request": f"Use {of['tool']}.",
            "model": "scripted",
            "slug": of["slug"],
            "revision": -1,
        }
    },
    "POST /bundles": lambda of: {"body": {"workflows": [using(of["tool"], "imported")]}},
    "POST /bundles/dify": lambda of: {
        "body": json.loads(dify.export(dify.start(), name=of["slug"])),
        "model": "scripted",
        "as_a_copy": False,
    },
    "POST /workflows/{slug}/release": body({"revision": 2}),
    "POST /workflows/{slug}/releases/{number}/trial": body({"kind": "canary", "share": 5}),
    "POST /workflows/{slug}/single-node": lambda of: {"body": {"node": "agent", "run_id": of["run_id"]}},
    "POST /workflows/{slug}/files": lambda _: {"body": "Words.", "name": "notes.txt"},
    "PUT /workflows/{slug}/triggers/{name}/pause": body({"is_paused": True}),
    "POST /workflows/{slug}/test-sets": body({"name": "More"}),
    "PUT /test-sets/{set_id}": body({"name": "Renamed"}),
    "POST /workflows/{slug}/sheets/preview": body("Words."),
    "POST /workflows/{slug}/sheets": body("Words."),
    "POST /test-sets/{set_id}/cases": body(CASE),
    "POST /test-sets/{set_id}/evaluations": body({}),
    "PUT /cases/{case_id}": body(CASE),
    "POST /evaluations/{evaluation_id}/rewording": lambda of: {"body": {"tools": [of["tool"]], "model": "scripted"}},
    "PUT /difference": lambda of: {"body": {"id": of["difference_id"], "verdict": "live"}},
    "POST /knowledge": lambda of: {"body": {"name": of["base"]}},
    "PUT /knowledge": lambda of: {"body": {"name": of["base"], "keywords_only": True}},
    "POST /knowledge/{base}/search": body({"query": "parcels"}),
    "PUT /knowledge/{base}/document": lambda _: {"body": "Words.", "path": "new.txt"},
    "PUT /knowledge/{base}/document/limit": body({"only_for": "signed_in"}),
    "PUT /knowledge/{base}/web/{source_id}": body({"every_hours": 0}),
    "PUT /runs/{run_id}/review": body({"calls": []}),
    "POST /runs/{run_id}/review/example": body({"message": "Hello.", "calls": []}),
    "PUT /inbox/{conversation_id}/claim": body({}),
    "POST /inbox/{conversation_id}/messages": body({"text": "Hello."}),
    "POST /test-chats/{conversation_id}/messages": body({"text": "Hello."}),
    "POST /inbox/{conversation_id}/notes": body({"text": "Hello."}),
    "POST /inbox/{conversation_id}/assistance": body({"task": "summary"}),
    "GET /inbox/{conversation_id}": lambda of: {"conversation_id": of["waiting_conversation_id"]},
    "POST /runs/{run_id}/cancel": lambda of: {"run_id": of["waiting_run_id"]},
    "POST /runs/{run_id}/decisions": lambda of: {
        "run_id": of["waiting_run_id"],
        "body": {"id": of["wait_id"], "decision": "approve"},
    },
    "POST /runs/{run_id}/steps/{step_id}/playground": lambda of: {
        "body": {"question": QUESTION | {"tools": {of["tool"]: "Reads."}}}
    },
}
# These are about the person alone, and name no workflow's data.
PERSONAL = {
    "POST /session",
    "DELETE /session",
    "PUT /session/password",
    "POST /join",
    "POST /sso/begin",
    "POST /sso/link",
    "POST /sso/finish",
    "POST /join/look",
    "PUT /inbox/name",
    "PUT /first-steps",
    "DELETE /proposals/{ticket}",
    "GET /connections",
    "DELETE /connections/{connection_id}",
}


def routes_for(role):
    """The routes that a role is let into. `test_access.py` shows that the others refuse it."""
    for path, view in routing.api.default_router.path_operations.items():
        for operation in view.operations:
            route, checks = f"{operation.methods[0]} {path}", operation.auth_callbacks
            if route not in PERSONAL and all(permissions.OF_PEOPLE[role].intersection(each.any_of) for each in checks):
                yield route


class Noting(dict):
    """Notes which of its values were read."""

    def __init__(self, values):
        super().__init__(values)
        self.read = set()

    def __getitem__(self, name):
        self.read.add(name)
        return super().__getitem__(name)


def request_for(route, values, optional=None):
    """The method, the path, the body and the query. With `optional`, only those of the optional parameters are sent."""
    method, path = route.split()
    given, query = REQUESTS.get(route, lambda _: {})(values), {}
    assert "body" in given or "requestBody" not in OPERATIONS[route], f"Put a body for {route} in REQUESTS."
    known = ChainMap(given, FIXED, values)
    for parameter in OPERATIONS[route]["parameters"]:
        name = parameter["name"]
        assert name in known, f"{route} has the parameter {name}. Put it in FIXED, or have `furnish` give it."
        if parameter["in"] == "path":
            path = path.replace(f"{{{name}}}", str(known[name]))
        elif parameter["required"] or optional is None or name in optional or name in given or name in FIXED:
            query |= {} if known[name] is None else {name: known[name]}
    return method, path, given.get("body"), query


def answer(member, route, values, optional=None):
    method, path, sent, query = request_for(route, values, optional)
    response = member.http.request(method, path, json=sent, params=query)
    return response.status_code, response.text


def names_read_by(route, values):
    request_for(route, noting := Noting(values))
    return noting.read


def all_that_is_read(member, role, values):
    """What each route that reads gives, with no filter and with all of them."""
    reads = (route for route in routes_for(role) if route.startswith("GET"))
    return {(route, bool(only)): answer(member, route, values, only) for route in reads for only in ((), values)}


@pytest.fixture(scope="module")
def world(server, admin, staff):
    with Backend() as backend:
        shared = f"shared_{uuid4().hex[:8]}"
        own = furnish(server, admin, staff.admin, backend, shared)
        members = {role: new_member(server, role, [own["slug"]]) for role in ("agent", "viewer", "builder")}
        before = {role: all_that_is_read(member, role, own) for role, member in members.items()}
        hidden = furnish(server, admin, staff.admin, backend, shared)
        staff.admin.ok("PUT", "/tool/switch", {"name": hidden["tool"], "on": False})
        yield SimpleNamespace(own=own, hidden=hidden, members=members, before=before, backend=backend)
        for each in (own, hidden):
            staff.admin.ok("POST", f"/inbox/{each['conversation_id']}/hand-back")
            admin.cancel({"id": each["waiting_run_id"]})
            staff.admin.ok("DELETE", f"/workflows/{each['slug']}/release", confirmed=True)


LIMITED = pytest.mark.parametrize("role", ["agent", "viewer", "builder"])


@LIMITED
def test_nothing_that_they_read_changes_when_a_hidden_workflow_is_made_and_used(world, role):
    for (route, is_filtered), now in all_that_is_read(world.members[role], role, world.own).items():
        assert now == world.before[role][route, is_filtered], route
        assert is_filtered or now[0] == 200, f"{route} finds nothing, so it proves nothing. Add its data to `furnish`."


@LIMITED
def test_what_is_hidden_is_answered_like_what_does_not_exist_and_is_left_alone(world, staff, role):
    member, absent = world.members[role], like_but_absent(world.hidden)

    def as_the_admin_sees_it():
        lists = (
            "GET /workflows",
            "GET /search",
            "GET /catalog",
            "GET /tools/uses",
            "GET /activity",
            "GET /inbox/desk",
        )  # a builder may add to these
        reads = {*routes_for("viewer"), *routes_for("agent")}.difference(lists)
        return {route: answer(staff.admin, route, world.hidden) for route in reads if route.startswith("GET")}

    def blanked(route, values):
        status, text = answer(member, route, world.own | values, values)
        assert status < 500, route
        sent = dump(request_for(route, world.own | values, values))
        for value in sorted(map(str, values.values()), key=len, reverse=True):
            text = re.sub(rf"(?<![\w.]){re.escape(value)}\b", "…", text) if value in sent else text
        assert world.hidden["mark"] not in text, route
        return status, text

    before = as_the_admin_sees_it()
    for route in routes_for(role):
        names = names_read_by(route, world.own)
        # Each value is also sent alone among their own, as in a hidden step of their own run.
        for chosen in {frozenset(names), *(frozenset([name]) for name in names)} - {frozenset()}:
            of_hidden, of_absent = ({name: each[name] for name in chosen} for each in (world.hidden, absent))
            assert blanked(route, of_hidden) == blanked(route, of_absent), (route, sorted(chosen))
    assert as_the_admin_sees_it() == before
    assert not world.backend.surprises


def test_every_route_that_changes_something_is_sent_something_hidden(world):
    changing = {route for role in world.members for route in routes_for(role) if not route.startswith("GET")}
    assert [route for route in changing if not names_read_by(route, world.own)] == []
    assert REQUESTS.keys() | PERSONAL <= OPERATIONS.keys()
    for route in (route for route in changing if "requestBody" in OPERATIONS[route]):  # a malformed body tests nothing
        schema = OPERATIONS[route]["requestBody"]["content"]["application/json"]["schema"]
        jsonschema.validate(request_for(route, world.own)[2], schema | {"components": DOCUMENT["components"]})


@pytest.mark.parametrize("view", ["open", "unclaimed", "all"])
def test_each_view_of_the_inbox_is_their_own(world, view):
    listed = world.members["agent"].ask("GET", "/inbox", view=view).text
    assert (world.own["mark"] in listed, world.hidden["mark"] in listed) == (True, False)


@pytest.mark.parametrize("figure", ["all", "calling", "rated_down", "reviewed", "tested"])
def test_the_runs_behind_a_figure_are_their_own(world, figure):
    for path in ("/runs", "/conversations"):
        rows = world.members["viewer"].ok("GET", path, figure=figure)["rows"]
        assert {row["workflow"] for row in rows} == {world.own["slug"]}
