"""Importing an app that was exported from Dify."""

from callboard.builder.routing import Request, route
from workflows.actions import dify_import
from workflows.actions.dify_import import DifyReport
from workflows.actions.permissions import Permission


@route("POST", "/bundles/dify", Permission.BUILD)
def import_from_dify(
    request: Request, model: str = "main", replace: bool = False, as_a_copy: bool = False
) -> DifyReport:
    return dify_import.import_app(request.auth.principal, request.body, model, replace=replace, as_a_copy=as_a_copy)
