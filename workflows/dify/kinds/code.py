"""A code node keeps its code, if the sandbox can run it."""

import ast
import re
import sys
from collections.abc import Iterator

from tools.base.phrases import t
from tools.base.values import Json, as_text
from tools.sandbox.source import MAX_SOURCE
from workflows.dify.drawn import Made
from workflows.dify.kinds import outside
from workflows.dify.reading import NotCarried, Place
from workflows.dify.values import Value, step_to

# Standard modules that need what the sandbox does not have, and those that its Python no longer ships.
_CLOSED = """_thread bz2 cgi concurrent ctypes distutils ftplib http.client imaplib imghdr imp lzma multiprocessing
    poplib smtplib socket ssl subprocess telnetlib tempfile threading urllib.request""".split()  # noqa: SIM905
_OPENS_FILES = re.compile(r"open|os\.(listdir|scandir|walk|system|popen|makedirs|mkdir|remove)|(glob\.)?glob")
_RUNNERS_IMPORTS = {"json": "import json", "b64decode": "from base64 import b64decode"}
# Dify reads true as 1 where it wants a number.
_TYPES = {"string": ["string"], "number": ["number", "boolean"], "boolean": ["boolean"], "object": ["object"]}


def code(place: Place) -> Made:
    source, declared = as_text(place.data.get("code") or ""), place.data.get("outputs") or {}
    outputs = {
        name: Value(f"{place.id}.result{step_to(name)}", as_text(each.get("type")), may_be_null=True)
        for name, each in declared.items()
    }
    try:
        tree = _runnable(place, source)
        arguments = place.arguments(place.data.get("variables"))
    except NotCarried as reason:
        arguments = outside.readable_arguments(place, place.data.get("variables"))
        return outside.missing(place, str(reason), source, arguments, outputs)
    if imports := _taken_for_granted(tree):
        source = "\n".join([source.rstrip(), "", "", *imports, ""])
        place.remark(t("The code uses a module that Dify imports for it, so that import was added at its end."))
    if any("file" in place.value(each.get("value_selector")).type for each in place.data.get("variables") or []):
        place.remark(t("Code gets a file as its id, name, type, size, extension, category and text, with no URL."))
    return Made("code", {"code": source, "arguments": arguments, "output_schema": _schema(declared)}, outputs)


def _schema(declared: Json) -> dict[str, Json]:
    """Every output has to be there, and no other. Any may be null."""
    fields = {name: _shape(as_text(each.get("type")), each.get("children")) for name, each in declared.items()}
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _shape(kind: str, children: Json) -> dict[str, Json]:
    if kind.startswith("array"):
        return {"type": ["array", "null"], "items": _shape(kind.removeprefix("array").strip("[]"), children)}
    if kind not in _TYPES:
        return {}
    return (_schema(children) if children and kind == "object" else {}) | {"type": [*_TYPES[kind], "null"]}


def _runnable(place: Place, source: str) -> ast.Module:
    if place.data.get("code_language", "python3") != "python3":
        raise NotCarried(t("JavaScript, which Callboard does not run. Write it again in Python, with the same result."))
    if len(source) > MAX_SOURCE:
        raise NotCarried(t("Its code has more than {limit:,} characters. Shorten it.", limit=MAX_SOURCE))
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise NotCarried(t("Its code has an error on line {line}. Correct it.", line=error.lineno)) from None
    except (RecursionError, MemoryError):
        raise NotCarried(t("the code is nested too deeply")) from None
    modules = [name for statement in _imports(tree) for name in _modules(statement)]
    packages = {name.partition(".")[0] for name in modules} - sys.stdlib_module_names
    if packages:
        needs = t(
            "Python that needs {names}. Code here has only the standard library: rewrite it, or make a tool of it.",
            names=", ".join(sorted(packages)),
        )
        raise NotCarried(needs)
    defined = {each.name for each in ast.walk(tree) if isinstance(each, ast.FunctionDef)}
    called = {ast.unparse(each.func) for each in ast.walk(tree) if isinstance(each, ast.Call) and _is_short(each.func)}
    closed = {each for each in _CLOSED for name in modules if f"{name}.".startswith(f"{each}.")}
    if closed := closed | set(filter(_OPENS_FILES.fullmatch, called - defined)):
        needs = t(
            "Python that uses {names}. Code here has no network, files or threads: rewrite it, or make a tool of it.",
            names=", ".join(sorted(closed)),
        )
        raise NotCarried(needs)
    return tree


def _taken_for_granted(tree: ast.Module) -> list[str]:
    """The imports that Dify's runner makes, of which the code relies on these."""
    read = {each.id for each in ast.walk(tree) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load)}
    bound = {each.asname or each.name for each in ast.walk(tree) if isinstance(each, ast.alias)}
    return [line for name, line in _RUNNERS_IMPORTS.items() if name in read - bound]


def _is_short(name: ast.expr) -> bool:
    return isinstance(name.value if isinstance(name, ast.Attribute) else name, ast.Name)


def _imports(tree: ast.AST) -> Iterator[ast.Import | ast.ImportFrom]:
    """Without those whose failure the code expects."""
    tries = (each for each in ast.walk(tree) if isinstance(each, ast.Try))
    careful = (
        each for each in tries if any(re.search("ImportError|ModuleNotFound", ast.dump(one)) for one in each.handlers)
    )
    optional = {statement for each in careful for statement in each.body}
    return (each for each in ast.walk(tree) if isinstance(each, ast.Import | ast.ImportFrom) and each not in optional)


def _modules(statement: ast.Import | ast.ImportFrom) -> list[str]:
    inside = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
    return [inside + each.name for each in statement.names]
