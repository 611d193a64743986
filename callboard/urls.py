import secrets
from importlib import import_module
from pkgutil import iter_modules

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path, re_path

from callboard import builder
from callboard.builder import routing
from workflows.api import (  # noqa: F401  (each adds its route to v1)
    chat_files,
    chat_transports,
    completions,
    connections,
    consent_pages,
    hooks,
    knowledge,
    pages,
    responses,
    v1,
)
from workflows.api.routes import api

for _module in iter_modules(builder.__path__):  # each declares its own routes
    import_module(f"{builder.__name__}.{_module.name}")


async def builder_page(request: HttpRequest) -> HttpResponse:
    """The same empty page at each of the builder's addresses. Its scripts then ask who is signed in."""
    nonce = secrets.token_urlsafe(16)  # for the styles that the code editor writes
    policy = {"style-src": f"'self' 'nonce-{nonce}'", "img-src": pages.WITH_FETCHED_IMAGES}
    return pages.page(request, "builder.html", policy=policy, style_nonce=nonce)


def handler404(request: HttpRequest, exception: Exception) -> HttpResponse:
    return JsonResponse({"error": "There is nothing at this address."}, status=404)


urlpatterns = [
    path("api/docs", pages.api_docs),
    path("api/openapi.json", pages.openapi),
    path("api/bundle.schema.json", pages.schema_of_bundles),
    path("api/", api.urls),
    path("v1/", v1.api.urls),
    path("healthz", pages.health),
    path("chat/<slug:slug>", pages.chat),
    path("chat/<slug:slug>/", pages.chat),
    path("chat/<slug:slug>/bubble", pages.bubble),
    path("chat/<slug:slug>/messages", chat_transports.over_http),
    path("chat/<slug:slug>/files", chat_files.upload),
    path("chat/<slug:slug>/files/<file_id>", chat_files.download),
    path("chat/<slug:slug>/runs/<uuid:run_id>/tickets/<uuid:step_id>", connections.visitors_ticket),
    path("chat/<slug:slug>/connections", connections.visitors_connections),
    path("chat/<slug:slug>/connections/<uuid:connection_id>", connections.visitor_disconnects),
    path("oauth/begin", consent_pages.begin),
    path("oauth/<provider>/callback", consent_pages.callback),
    path("oauth/<provider>/client.json", consent_pages.client_document),
    path("hooks/<slug:slug>/<slug:name>", hooks.deliver),
    path("builder/", routing.api.urls),
    re_path(
        "^(?:$|(?:join|sso|inbox|dashboard|workflows|tools|knowledge|models|releases|reviews|runs|sheets|tests|settings)(?:/|$))",
        builder_page,
    ),
]
