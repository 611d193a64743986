"""The installation's variables."""

from callboard.builder.routing import Request, route
from tools.base.definition import Definition
from tools.base.values import clean_text
from workflows.actions import variables
from workflows.actions.permissions import Permission


class VariableValue(Definition):
    value: str


class NewVariable(VariableValue):
    name: str


@route("GET", "/variables", Permission.MANAGE_SECRETS)
def list_variables(request: Request) -> list[variables.VariableRow]:
    return variables.listed(request.auth.principal)


@route("POST", "/variables", Permission.MANAGE_SECRETS)
def create_variable(request: Request, body: NewVariable, confirmed: bool = False) -> None:
    variables.create(request.auth.principal, body.name, body.value, confirmed=confirmed)


@route("PUT", "/variables/{name}", Permission.MANAGE_SECRETS)
def set_variable(request: Request, name: str, body: VariableValue, confirmed: bool = False) -> None:
    variables.store(request.auth.principal, clean_text(name), body.value, confirmed=confirmed)


@route("DELETE", "/variables/{name}", Permission.MANAGE_SECRETS)
def delete_variable(request: Request, name: str, confirmed: bool = False) -> None:
    variables.delete(request.auth.principal, clean_text(name), confirmed=confirmed)
