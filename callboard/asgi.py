"""The web process. `python -m callboard.asgi FD [--no-examples]` serves it on a socket that `serve` has opened."""

import asyncio
import os
import socket
import sys
from pathlib import Path

import uvicorn
import uvloop
from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.urls import get_resolver, path, re_path
from servestatic import ServeStaticASGI

os.environ["DJANGO_SETTINGS_MODULE"] = "callboard.settings"
site = get_asgi_application()

import ninja  # noqa: E402

from callboard.builder.draft_socket import DraftSocket  # noqa: E402  (models need Django to be set up)
from callboard.builder.inbox_socket import InboxSocket  # noqa: E402
from callboard.examples import previews  # noqa: E402
from workflows.api import guard, mcp_gate  # noqa: E402
from workflows.api.chat_transports import ChatSocket  # noqa: E402
from workflows.api.handler import AsyncViews  # noqa: E402
from workflows.models import Status  # noqa: E402
from workflows.runtime.worker import periodic, sweeper, tuning  # noqa: E402


async def no_such_socket(_scope: object, _receive: guard.Receive, send: guard.Send) -> None:
    await send({"type": "websocket.close"})


async_views = AsyncViews()

# With max_age=0 a browser asks whether a file has changed, so it never runs an old script after an upgrade.
files = ServeStaticASGI(async_views, root=settings.STATIC_ROOT, prefix="static/", max_age=0)
files.add_files(Path(ninja.__file__).with_name("static"), "static/")  # Swagger UI
files.add_files(settings.STATIC_ROOT / "widget")

handlers = [
    re_path(r"^(static/|widget\.js$)", files),
    re_path("^mcp/?$", mcp_gate.application),
    re_path("^builder/", site),
    re_path("", async_views),
]

sockets = [
    path("ws/chat/<slug:slug>", ChatSocket.as_asgi()),
    path("ws/draft/<slug:slug>", DraftSocket.as_asgi()),
    path("ws/inbox", InboxSocket.as_asgi()),
]

application = ProtocolTypeRouter(
    {
        "http": guard.guarded(URLRouter(handlers)),
        "websocket": URLRouter([*sockets, re_path("", no_such_socket)]),
    }
)


async def serve(server: uvicorn.Server, listener: socket.socket) -> None:
    # The web process also looks for expired leases. Otherwise, with every worker dead, a run would say "running" for
    # ever.
    sweeping = periodic.Periodic(sweeper.BEAT_SECONDS, sweeper.Sweeper(lambda: [Status.RUNNING]).sweep)
    periodic_work = asyncio.create_task(periodic.keep_doing([sweeping]))
    await server.serve([listener])
    periodic_work.cancel()


if __name__ == "__main__":
    get_resolver().check()  # loads the routes now, rather than during the first request
    tuning.for_serving()
    config = uvicorn.Config(
        application if "--no-examples" in sys.argv else previews.with_previews(application),
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        ws_max_size=guard.MAX_BODY,
        timeout_graceful_shutdown=2,
    )
    uvloop.run(serve(uvicorn.Server(config), socket.socket(fileno=int(sys.argv[1]))))
