"""Runs a subset of Python in Monty's subprocesses, which have no files, network or environment."""

import ast
import asyncio
import math
from collections.abc import Collection, Iterator
from typing import Annotated

from pydantic import AfterValidator, Field
from pydantic_monty import AsyncMonty, MontyError, MontyRuntimeError

from tools.errors import Failure
from tools.loops import per_loop
from tools.values import Json, NotJson, clean

MAX_MEMORY = 128 * 2**20
MAX_RESULT = 5_000_000
MAX_PROCESSES = 16

_SUBSET = " Code runs in a sandbox with a subset of Python: no files, no network, and only some standard modules."
_OUTSIDE_THE_SUBSET = (ImportError, NotImplementedError, PermissionError)


def _parameters_of_main(code: str) -> ast.arguments:
    try:
        statements = ast.parse(code).body
    except SyntaxError as error:
        raise ValueError(f"line {error.lineno}: {error.msg}") from None
    except (RecursionError, MemoryError):
        raise ValueError("the code is nested too deeply") from None
    for each in reversed(statements):  # the last definition is the one that is called
        if isinstance(each, ast.FunctionDef) and each.name == "main":
            return each.args
    raise ValueError("the code must define main, as in `def main(order_id):`")


def _defines_main(code: str) -> str:
    _parameters_of_main(code)
    return code


Source = Annotated[str, Field(max_length=200_000), AfterValidator(_defines_main)]


def signature_problems(code: str, arguments: Collection[str]) -> Iterator[str]:
    """Where `main` and the arguments that it will be called with disagree."""
    main = _parameters_of_main(code)
    taken = [each.arg for each in (*main.args, *main.kwonlyargs)]
    if not main.kwarg:
        yield from (f"main must take the argument {name}, by that name" for name in arguments if name not in taken)


@per_loop
def _pool() -> asyncio.Future[AsyncMonty]:
    return asyncio.ensure_future(AsyncMonty(min_processes=0, max_processes=MAX_PROCESSES).__aenter__())


async def run(code: str, arguments: dict[str, Json]) -> Json:
    """Calls the code's `main`. The caller sets the deadline: cancelling this kills the subprocess."""
    pool = await asyncio.shield(_pool())
    try:
        # By default a long sleep is cut short in silence. Here it meets the caller's deadline.
        async with pool.checkout(
            limits={"max_memory": MAX_MEMORY}, os_policy={"sleep_system_max": math.inf}
        ) as session:
            returned = await session.feed_run(
                f"{code}\nmain(**_arguments)", inputs={"_arguments": arguments}, print_callback=lambda *_: None
            )
        return clean(returned, max_characters=MAX_RESULT)
    except MontyRuntimeError as error:
        line = f" (line {error.traceback()[-1].line})" if len(error.traceback()) > 1 else ""
        hint = _SUBSET if isinstance(error.exception(), _OUTSIDE_THE_SUBSET) else ""
        raise Failure(f"{str(error)[:2000]}{line}.{hint}") from None
    except MontyError as error:
        raise Failure(f"The code could not run: {error}.{_SUBSET}") from None
    except NotJson as error:
        raise Failure(f"main must return JSON values, but {error}.") from None
