"""What can be told of a user's code without running it."""

import ast
from collections.abc import Collection, Iterator
from typing import Annotated

from pydantic import AfterValidator, Field

from tools.base.phrases import t

MAX_SOURCE = 200_000


def _parameters_of_main(code: str) -> ast.arguments:
    try:
        statements = ast.parse(code).body
    except SyntaxError as error:
        raise ValueError(t("line {lineno}: {msg}", lineno=error.lineno, msg=error.msg)) from None
    except (RecursionError, MemoryError):
        raise ValueError(t("the code is nested too deeply")) from None
    for each in reversed(statements):  # the last definition is the one that is called
        if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef) and each.name == "main":
            return each.args
    raise ValueError(t("the code must define main, as in `def main(order_id):`"))


def _defines_main(code: str) -> str:
    _parameters_of_main(code)
    return code


Source = Annotated[str, Field(max_length=MAX_SOURCE), AfterValidator(_defines_main)]


def signature_problems(code: str, arguments: Collection[str]) -> Iterator[str]:
    """Where `main` and the arguments that it will be called with disagree."""
    main = _parameters_of_main(code)
    taken = [each.arg for each in (*main.args, *main.kwonlyargs)]
    if not main.kwarg:
        yield from (
            t("main must take the argument {name}, by that name", name=name) for name in arguments if name not in taken
        )
