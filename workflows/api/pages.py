"""The pages that need no key."""

from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from redis import RedisError

from tools.errors import NotFound
from tools.values import Json
from workflows.actions import releases
from workflows.runtime import database, redis

_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"


def page(request: HttpRequest, template: str, status: int = 200, **context: Json) -> HttpResponse:
    response = render(request, template, context, status=status)
    own_styles = f"; style-src 'self' 'nonce-{context['style_nonce']}'" if "style_nonce" in context else ""
    response["Content-Security-Policy"] = _POLICY + own_styles
    response["X-Content-Type-Options"] = "nosniff"
    response["Referrer-Policy"] = "no-referrer"
    return response


async def chat(request: HttpRequest, slug: str) -> HttpResponse:
    try:
        graph = await database.run(releases.public_graph, slug)
    except NotFound as missing:
        text = "A workflow has a chat once it is published as public."
        return page(request, "notice.html", 404, heading=str(missing), text=text)
    except database.UNAVAILABLE:
        return page(request, "notice.html", 503, heading="This chat is away for a moment.", text="Try again shortly.")
    settings = {"slug": slug, "name": graph.name or slug, "greeting": graph.greeting, "suggestions": graph.suggestions}
    return page(request, "chat.html", chat=settings)


async def health(request: HttpRequest) -> HttpResponse:
    try:
        await database.run(lambda: connection.cursor().execute("SELECT 1"))
        await redis.client().ping()
    except database.UNAVAILABLE as error:
        return JsonResponse({"error": database.trouble(error)}, status=503)
    except RedisError:
        return JsonResponse({"error": "Redis does not answer."}, status=503)
    return JsonResponse({"ok": True})
