"""Every route and socket, as an outsider, with each kind of key, and in each role."""

import re
from uuid import uuid4

import httpx2
import pytest
from django.urls import URLResolver, get_resolver
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from callboard.asgi import sockets
from callboard.urls import api, routing
from tests.support.bundles import workflow
from tests.support.members import Browser, new_member
from workflows.api import v1

ADMITTED = {
    "anyone": ("agent", "viewer", "builder", "admin"),
    "signed in": ("agent", "viewer", "builder", "admin"),
    "agent": ("agent", "admin"),
    "agent or builder": ("agent", "builder", "admin"),
    "viewer": ("viewer", "builder", "admin"),
    "builder": ("builder", "admin"),
    "admin": ("admin",),
}

# Written out apart from the code, so that a new or loosened route has to be added here too.
LEAST_ROLE = {
    "anyone": ["GET /session", "POST /session", "POST /join", "POST /join/look", "POST /sso/begin", "POST /sso/finish"],
    "signed in": ["DELETE /session", "PUT /session/password", "POST /sso/link", "GET /files/{file_id}"],
    "agent": [
        "GET /inbox",
        "GET /inbox/news",
        "GET /inbox/desk",
        "PUT /inbox/name",
        "GET /inbox/{conversation_id}",
        "PUT /inbox/{conversation_id}/claim",
        "DELETE /inbox/{conversation_id}/claim",
        "POST /inbox/{conversation_id}/step-in",
        "POST /inbox/{conversation_id}/messages",
        "POST /inbox/{conversation_id}/hand-back",
        "POST /inbox/{conversation_id}/notes",
        "POST /inbox/{conversation_id}/assistance",
        "DELETE /inbox/{conversation_id}/notes/{note_id}",
    ],
    "agent or builder": ["POST /runs/{run_id}/decisions"],
    "viewer": [
        "GET /catalog",
        "GET /activity",
        "GET /tools/uses",
        "GET /search",
        "GET /knowledge",
        "GET /knowledge/{base}/documents",
        "GET /knowledge/{base}/document",
        "GET /knowledge/{base}/document/text",
        "GET /knowledge/{base}/web",
        "GET /workflows",
        "GET /workflows/{slug}",
        "GET /workflows/{slug}/releases",
        "GET /workflows/{slug}/changes",
        "GET /workflows/{slug}/trial",
        "GET /workflows/{slug}/notifications",
        "GET /workflows/{slug}/releases/{number}/differences",
        "GET /workflows/{slug}/triggers",
        "GET /workflows/{slug}/triggers/{name}/history",
        "GET /workflows/{slug}/triggers/{name}/history/{firing_id}",
        "GET /ticks",
        "GET /reviews",
        "GET /unanswered",
        "GET /runs/{run_id}/review",
        "GET /workflows/{slug}/test-sets",
        "GET /test-sets/{set_id}/cases",
        "GET /test-sets/{set_id}/evaluations",
        "GET /evaluations/{evaluation_id}",
        "GET /conversations",
        "GET /dashboard",
        "GET /runs",
        "GET /runs.csv",
        "GET /sheets",
        "GET /sheets/{sheet_id}",
        "GET /sheets/{sheet_id}/rows",
        "GET /sheets/{sheet_id}/results",
        "GET /runs/{run_id}",
        "GET /runs/{run_id}/timers",
        "GET /runs/{run_id}/release",
        "GET /conversations/{conversation_id}/memory",
        "GET /runs/{run_id}/steps/{step_id}",
    ],
    "builder": [
        "POST /bundles",
        "POST /bundles/dify",
        "POST /workflows",
        "GET /first-steps",
        "PUT /first-steps",
        "GET /proposals/models",
        "POST /proposals",
        "DELETE /proposals/{ticket}",
        "POST /workflows/{slug}/test-sets",
        "PUT /test-sets/{set_id}",
        "DELETE /test-sets/{set_id}",
        "POST /test-sets/{set_id}/cases",
        "POST /test-sets/{set_id}/file",
        "POST /test-sets/{set_id}/evaluations",
        "PUT /cases/{case_id}",
        "DELETE /cases/{case_id}",
        "POST /evaluations/{evaluation_id}/stop",
        "POST /evaluations/{evaluation_id}/rewording",
        "PUT /workflows/{slug}",
        "DELETE /workflows/{slug}",
        "GET /workflows/{slug}/bundle",
        "POST /workflows/{slug}/release",
        "DELETE /workflows/{slug}/release",
        "POST /workflows/{slug}/single-node",
        "POST /test-chats/{conversation_id}/messages",
        "POST /test-chats/{conversation_id}/hand-back",
        "POST /workflows/{slug}/files",
        "POST /workflows/{slug}/releases/{number}/live",
        "POST /workflows/{slug}/releases/{number}/trial",
        "POST /workflows/{slug}/releases/{number}/withdrawal",
        "PUT /workflows/{slug}/triggers/{name}/pause",
        "POST /workflows/{slug}/triggers/{name}/run",
        "POST /workflows/{slug}/triggers/{name}/test",
        "POST /knowledge",
        "PUT /knowledge",
        "DELETE /knowledge/{base}",
        "POST /knowledge/{base}/index-again",
        "POST /knowledge/{base}/search",
        "PUT /knowledge/{base}/document",
        "PUT /knowledge/{base}/document/limit",
        "DELETE /knowledge/{base}/document",
        "PUT /knowledge/{base}/web/{source_id}",
        "POST /knowledge/{base}/web/{source_id}/read",
        "DELETE /knowledge/{base}/web/{source_id}",
        "PUT /difference",
        "DELETE /unanswered/{digest}",
        "PUT /runs/{run_id}/review",
        "POST /runs/{run_id}/review/case",
        "POST /runs/{run_id}/review/example",
        "GET /reviews/fine-tuning",
        "POST /workflows/{slug}/sheets",
        "POST /workflows/{slug}/sheets/preview",
        "DELETE /sheets/{sheet_id}",
        "POST /sheets/{sheet_id}/pause",
        "POST /sheets/{sheet_id}/resume",
        "POST /sheets/{sheet_id}/retry",
        "POST /sheets/{sheet_id}/cancel",
        "POST /runs/{run_id}/cancel",
        "POST /runs/{run_id}/resume",
        "POST /runs/{run_id}/tickets/{step_id}",
        "GET /connections",
        "DELETE /connections/{connection_id}",
        "POST /runs/{run_id}/steps/{step_id}/playground",
    ],
}


def routes_of(ninja):
    paths = ninja.get_openapi_schema(path_prefix="")["paths"]
    return [f"{method.upper()} {path}" for path, methods in paths.items() for method in methods]


def filled(route):
    method, path = route.split()
    return method, re.sub(r"\{\w+\}", str(uuid4()), path)


@pytest.mark.parametrize("route", routes_of(routing.api))
def test_a_builder_route_admits_its_role_and_none_below(server, staff, admin, route):
    least = next((role for role, routes in LEAST_ROLE.items() if route in routes), "admin")
    for outsider in (Browser(server.url), Browser(server.url, Authorization=admin.http.headers["Authorization"])):
        assert (outsider.ask(*filled(route)).status_code == 401) == (least != "anyone")
    for role in ADMITTED["anyone"]:
        member = new_member(server, role) if route == "DELETE /session" else getattr(staff, role)
        status = member.ask(*filled(route)).status_code
        assert status in ((200, 204, 404, 422) if role in ADMITTED[least] else (403,))


@pytest.mark.parametrize("route", [route for route in routes_of(routing.api) if not route.startswith("GET")])
def test_another_sites_page_can_change_nothing(server, staff, route):
    method, path = filled(route)
    response = httpx2.request(
        method, f"{server.url}/builder{path}", headers={"Cookie": f"callboard_session={staff.admin.cookie}"}
    )
    assert (response.status_code, "Access-Control-Allow-Origin" in response.headers) == (403, False)


@pytest.mark.parametrize(
    "route",
    [
        *(route.replace(" ", " /api") for route in routes_of(api)),
        *(route.replace(" ", " /v1") for route in routes_of(v1.api)),
        "POST /mcp",
    ],
)
def test_a_session_is_no_key(server, staff, route):
    method, path = filled(route)
    for member in vars(staff).values():
        assert member.http.request(method, f"{server.url}{path}").status_code == 401


def test_the_other_pages_are_the_public_ones():
    pages = [each.callback.__name__ for each in get_resolver().url_patterns if not isinstance(each, URLResolver)]
    assert pages == [
        "api_docs",
        "openapi",
        "schema_of_bundles",
        "health",
        "chat",
        "chat",
        "bubble",
        "over_http",
        "upload",
        "download",
        "visitors_ticket",
        "visitors_connections",
        "visitor_disconnects",
        "begin",
        "callback",
        "client_document",
        "deliver",
        "builder_page",
    ]
    assert [str(each.pattern) for each in get_resolver().url_patterns if isinstance(each, URLResolver)] == [
        "api/",
        "v1/",
        "builder/",
    ]


def is_welcome(server, path, member=None, origin=None):
    headers = {"Cookie": f"callboard_session={member.cookie}"} if member else {}
    try:
        with connect(
            f"ws://127.0.0.1:{server.port}{path}", origin=origin or server.url, additional_headers=headers
        ) as socket:
            socket.send('{"type": "hello"}')
            return "welcome" in socket.recv(30)
    except (InvalidStatus, ConnectionClosed):
        return False


def test_every_socket(server, staff, admin):
    assert [str(each.pattern) for each in sockets] == ["ws/chat/<slug:slug>", "ws/draft/<slug:slug>", "ws/inbox"]
    private, public = admin.publish(workflow()), admin.publish(workflow(public=True))
    for role, member in {"outsider": None, **vars(staff)}.items():
        assert is_welcome(server, f"/ws/chat/{public}", member)
        assert not is_welcome(server, f"/ws/chat/{private}", member)
        assert is_welcome(server, f"/ws/draft/{public}", member) == (role in ("builder", "admin"))
        assert not is_welcome(server, f"/ws/draft/{public}", member, origin="http://localhost:1")
        assert is_welcome(server, "/ws/inbox", member) == (role in ("agent", "admin"))
        assert not is_welcome(server, "/ws/inbox", member, origin="http://localhost:1")


def test_only_an_admin_sees_where_a_tool_sends_its_calls(staff):
    for path in ("/catalog", "/workflows/weather", "/workflows/weather/bundle"):
        assert "open-meteo.com/v1" not in staff.builder.ask("GET", path).text
    assert "open-meteo.com/v1" in staff.admin.ok("GET", "/workflows/weather/bundle")
