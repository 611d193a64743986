"""The pages that need no key."""

import asyncio
from fnmatch import fnmatchcase

from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from redis import RedisError

from tools.base import languages
from tools.base.errors import NotFound
from tools.base.phrases import t, translated
from tools.base.values import Json
from workflows.actions import bundle_schema, releases
from workflows.api import routes
from workflows.api.json_api import error_response
from workflows.engine.plan import inputs_schema
from workflows.runtime.store import database, redis

_POLICY = {"default-src": "'self'", "base-uri": "'none'", "form-action": "'self'", "frame-ancestors": "'none'"}
WITH_FETCHED_IMAGES = "'self' blob:"  # a chat fetches an attached image with its credentials, and shows it as a blob
_NO_CHAT = {
    "heading": t("There is no public chat at this address."),
    "text": t(
        "A workflow has a chat once it is published as public. "
        "To try an example, open the link that Callboard printed as it started."
    ),
}
_AWAY = {"heading": t("This chat is away for a moment."), "text": t("Try again shortly.")}


def page(
    request: HttpRequest, template: str, status: int = 200, policy: dict[str, str] | None = None, **context: Json
) -> HttpResponse:
    response = render(request, template, context, status=status)
    response["Content-Security-Policy"] = "; ".join(map(" ".join, (_POLICY | (policy or {})).items()))
    response["X-Content-Type-Options"] = "nosniff"
    response["Referrer-Policy"] = "same-origin"
    return response


def notice(request: HttpRequest, status: int, context: dict[str, Json] | None = None, **words: str) -> HttpResponse:
    """A page with only a `heading` and a `text`, in the browser's language.

    In `context`, `next` is an address that it goes on to at once, and `closes` has it close its tab.
    """
    language = languages.of_request(request.headers)
    picked: dict[str, Json] = {name: translated(text, language) for name, text in words.items()}
    picked |= context or {}
    return page(request, "notice.html", status, lang=languages.pick({"en": "en", "zh": "zh-Hans"}, language), **picked)


async def chat(request: HttpRequest, slug: str) -> HttpResponse:
    try:
        graph = await database.run(releases.chat_graph, slug)
    except NotFound:
        return notice(request, 404, None, **_NO_CHAT)
    except database.UNAVAILABLE:
        return notice(request, 503, None, **_AWAY)
    settings = {"slug": slug, "name": graph.name or slug, "inputs": inputs_schema(graph)}
    settings |= graph.model_dump(include={"greeting", "suggestions"}) | graph.chat.model_dump(
        include={"color", "theme"}
    )
    policy = {"frame-ancestors": " ".join(graph.chat.origins) or "'none'", "img-src": WITH_FETCHED_IMAGES}
    name = graph.name_in(languages.of_request(request.headers))
    return page(request, "chat.html", policy=policy, chat=settings, name=name)


async def bubble(request: HttpRequest, slug: str) -> HttpResponse:
    """What widget.js needs before the chat is opened.

    The origin check here only gives a helpful error. The browser keeps an unlisted site from framing the chat, by the
    chat page's `frame-ancestors`.
    """
    try:
        graph = await database.run(releases.chat_graph, slug)
    except NotFound as missing:
        response = error_response(404, str(missing))
    else:
        origin = request.GET.get("origin", "")
        if any(fnmatchcase(origin, listed) for listed in graph.chat.origins):
            name = graph.name_in(languages.of_request(request.headers))
            response = JsonResponse({"name": name, "color": graph.chat.color, "side": graph.chat.side})
        else:
            response = error_response(
                403, f"Add {origin} to the sites that may embed {slug}, under Share, and publish."
            )
    response["Access-Control-Allow-Origin"], response["Cache-Control"] = "*", "no-store"
    return response


async def openapi(request: HttpRequest) -> HttpResponse:
    return JsonResponse(routes.openapi())


async def schema_of_bundles(request: HttpRequest) -> HttpResponse:
    schema = await asyncio.to_thread(bundle_schema.schema)
    return JsonResponse(schema, headers={"Access-Control-Allow-Origin": "*"})  # for editors that run in a browser


async def api_docs(request: HttpRequest) -> HttpResponse:
    return page(request, "api_docs.html", policy={"img-src": "'self' data:"})


async def health(request: HttpRequest) -> HttpResponse:
    try:
        await database.run(lambda: connection.cursor().execute("SELECT 1"))
        await redis.client().ping()
    except database.UNAVAILABLE as error:
        return JsonResponse({"error": database.trouble(error)}, status=503)
    except RedisError:
        return JsonResponse({"error": "Redis does not answer."}, status=503)
    return JsonResponse({"ok": True})
