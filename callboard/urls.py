from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path

from callboard import examples
from workflows.api import pages
from workflows.api.routes import api
from workflows.runtime import database


async def home(request: HttpRequest) -> HttpResponse:
    graphs = await database.run(examples.published)
    text = "Try an example." if graphs else "It is running. A public workflow has its chat at /chat/ and its slug."
    return pages.page(request, "notice.html", heading="Callboard", text=text, examples=graphs)


def handler404(request: HttpRequest, exception: Exception) -> HttpResponse:
    return JsonResponse({"error": "There is nothing at this address."}, status=404)


urlpatterns = [
    path("", home),
    path("healthz", pages.health),
    path("chat/<slug:slug>", pages.chat),
    path("chat/<slug:slug>/", pages.chat),
    path("api/", api.urls),
]
