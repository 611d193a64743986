"""The marks that `once_per` leaves."""

from uuid import UUID

from callboard.builder.paging import Page, page_of
from callboard.builder.routing import Request, route
from workflows.actions import marks
from workflows.actions.permissions import Permission


@route("GET", "/marks", Permission.MANAGE_RUNS)
def list_marks(request: Request, tool: str, page: int = 1) -> Page[marks.MarkEntry]:
    return page_of(marks.of_tool(request.auth.principal, tool), page, marks.entry_for)


@route("POST", "/marks/search", Permission.MANAGE_RUNS)
def search_marks(request: Request, body: marks.MarkSearch) -> list[marks.MarkEntry]:
    return marks.search(request.auth.principal, body)


@route("DELETE", "/marks/{mark_id}", Permission.MANAGE_RUNS)
def lift_mark(request: Request, mark_id: UUID) -> None:
    marks.lift(request.auth.principal, mark_id)
