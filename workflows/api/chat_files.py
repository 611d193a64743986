"""A visitor's uploads and downloads. They go over HTTP, with the credentials of the chat's `hello` as headers."""

from collections.abc import Callable, Coroutine
from functools import wraps
from io import BytesIO
from typing import Any

from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.views.decorators.http import require_GET, require_POST

from tools.base import languages
from tools.base.errors import Forbidden, Refusal
from tools.base.phrases import t, translated
from tools.base.values import Json
from tools.files import described
from workflows.actions import files, releases, visitors
from workflows.actions.principals import Principal
from workflows.api import downloads
from workflows.api.json_api import cause_of, error_response
from workflows.engine.file_settings import MAX_FILES
from workflows.engine.graph import Graph
from workflows.runtime.store import database

View = Callable[..., Coroutine[Any, Any, HttpResponseBase]]


def settings_of(graph: Graph, upload: str, download: str) -> dict[str, Json]:
    """What a chat's page is told about files."""
    return {
        "upload": upload if files.is_open_to_uploads(graph) else None,
        "download": download,
        "attach": graph.files.allowed,
        "types": graph.files.types_in_a_chat,
        "max_bytes": graph.files.max_bytes,
        "max_files": MAX_FILES,
    }


def refusing(view: View) -> View:
    @wraps(view)
    async def respond(request: HttpRequest, **path: str) -> HttpResponseBase:
        try:
            return await view(request, **path)
        except (Refusal, *database.UNAVAILABLE) as error:
            status, cause = cause_of(error)
            return error_response(status, translated(cause, languages.of_request(request.headers)))

    return respond


def visitor_of(request: HttpRequest, slug: str) -> Principal:
    """Another site's page cannot send these headers, as that takes a CORS preflight which is never granted."""
    given = visitors.Credentials(request.headers.get("X-Callboard-Token"), request.headers.get("X-Callboard-Identity"))
    principal, token = visitors.recognise(releases.chat_graph(slug), given, request.META.get("REMOTE_ADDR", ""))
    if token and token != given.token:
        raise Forbidden(t("Open the chat first."))
    return principal


@require_POST
@refusing
async def upload(request: HttpRequest, slug: str) -> HttpResponseBase:
    name = request.GET.get("name", "")
    file = await database.aside(lambda: files.upload(visitor_of(request, slug), slug, name, BytesIO(request.body)))
    return JsonResponse(described(file.as_part()))


@require_GET
@refusing
async def download(request: HttpRequest, slug: str, file_id: str) -> HttpResponseBase:
    return downloads.response(*await database.aside(lambda: files.opened(visitor_of(request, slug), file_id)))
