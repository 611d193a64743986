"""Routes for the test chat's uploads, and for staff to fetch a conversation's file."""

from io import BytesIO
from typing import Any

from callboard.builder.routing import Request, route
from tools.files import described
from workflows.actions import files
from workflows.actions.permissions import Permission
from workflows.api import downloads


@route("POST", "/workflows/{slug}/files", Permission.TEST)
def upload_file(request: Request, slug: str, name: str = "") -> dict[str, Any]:
    return described(files.upload(request.auth.principal, slug, name, BytesIO(request.body)).as_part())


@route("GET", "/files/{file_id}", Permission.VIEW_RUNS, Permission.DECIDE)
def download_file(request: Request, file_id: str) -> Any:
    return downloads.response(*files.opened(request.auth.principal, file_id))
