"""Jinja reads a template. Its tree is then rewritten, so that every operation in it is one of Callboard's own."""

import itertools
from collections.abc import Iterator
from typing import Any

from jinja2 import Environment, TemplateSyntaxError, Undefined, nodes, pass_context
from jinja2.ext import Extension
from jinja2.lexer import Lexer
from jinja2.parser import Parser
from jinja2.visitor import NodeTransformer

from tools.base.phrases import t
from tools.base.values import Json
from tools.templating import arithmetic, operations, texts
from tools.templating.budget import current
from tools.templating.filters import Filter, items_of

MAX_TOKENS = 10_000  # compiling cannot be interrupted

_TESTS = {"gt": ">", "gteq": ">=", "lt": "<", "lteq": "<=", "in": "in", "notin": "in"}
_ESCAPES = ("safe", "e", "escape", "tojson")


class ExactLexer(Lexer):
    """Keeps long decimals and CR LF as they are written.

    Jinja's own lexer rounds the first, and turns the second into LF, though a request's body may need it.
    """

    def tokeniter(self, source: str, *rest: Any, **named: Any) -> Iterator[tuple[int, str, str]]:
        stand_in = next((space for space in "\x1c\x1d\x1e\x1f" if space not in source), "\r")
        count, previous = 0, ""
        tokens = itertools.chain(super().tokeniter(source.replace("\r", stand_in), *rest, **named), [(0, "", "")])
        for (line, kind, text), (_, following, _) in itertools.pairwise(tokens):
            is_a_last_point = (previous, text) == ("integer", ".") and following not in ("name", "integer")  # as in 1.
            previous = kind
            if is_a_last_point:
                continue
            count += kind not in ("whitespace", "data")
            if count > MAX_TOKENS:
                raise TemplateSyntaxError(
                    t("a template may have at most {limit:,} words and signs in tags", limit=MAX_TOKENS), line
                )
            if kind == "float":
                parts = [("operator", "("), ("string", f"'{text}'"), ("operator", "|"), ("name", "float")]
                yield from ((line, *part) for part in (*parts, ("operator", ")")))
            elif kind != "integer" or text.strip("0") or following != "integer":  # Jinja reads 08 as 0, then 8
                yield line, kind, text.replace(stand_in, "\r")

    def _normalize_newlines(self, value: str) -> str:
        return value


class Lenient(Extension):
    """The tag {% lenient %}. After it, as in plain Jinja, a missing value is blank and others print as in Python."""

    tags = {"lenient"}

    def parse(self, parser: Parser) -> nodes.Node:
        return nodes.ExprStmt(nodes.Const("(lenient)"), lineno=next(parser.stream).lineno)


@pass_context  # so that Jinja cannot run it while compiling
def _timed(_context: object, value: Json) -> Json:
    current.get().check_the_time()
    return value


@pass_context
def _typed(_context: object, text: str) -> str:
    current.get().spend(len(text))
    return text


# The operations that a rewritten template uses. They are called as filters, under names that a template cannot spell.
STEPS: dict[str, Filter] = {
    "(field)": operations.field,
    "(method)": operations.method,
    "(operate)": operations.operate,
    "(repeat)": operations.repeated,
    "(settle)": arithmetic.settled,
    "(compare)": operations.compare,
    "(present)": operations.present,
    "(build)": operations.built,
    "(join)": lambda *parts: texts.join(parts),
    "(loop)": lambda items: current.get().turns(items_of(items)),
    "(items)": items_of,
    "(slice)": operations.sliced,
    "(timed)": _timed,
    "(typed)": _typed,
    "(blank)": lambda value: Undefined() if isinstance(value, operations.Missing) else value,
}


def _step(name: str, value: Any, *more: nodes.Expr | str | None) -> nodes.Filter:
    arguments = [each if isinstance(each, nodes.Expr) else nodes.Const(each) for each in more]
    return nodes.Filter(value, f"({name})", arguments, [], None, None, lineno=value.lineno)


def _path(node: nodes.Node) -> str:
    match node:
        case nodes.Name():
            return node.name
        case nodes.Getattr():
            return f"{_path(node.node)}.{node.attr}"
        case nodes.Getitem(arg=nodes.Const(value=key)):
            return f"{_path(node.node)}[{key}]" if isinstance(key, int) else f"{_path(node.node)}.{key}"
        case nodes.Getitem():
            return f"{_path(node.node)}[{_path(node.arg)}]"
    return "…"


class _Rewriter(NodeTransformer):
    def __init__(self) -> None:
        self._in_conditions: dict[int, nodes.Node] = {}  # each is kept, so that its id is not used again
        self._is_lenient = False

    def visit(self, node: nodes.Node, *_: Any, **__: Any) -> Any:
        match node:
            case nodes.ExprStmt(node=nodes.Const(value="(lenient)")):
                self._is_lenient = True
            case nodes.Output() if self._is_lenient:
                node.nodes = [
                    each if type(each) is nodes.TemplateData else _step("python", each) for each in node.nodes
                ]
            case nodes.Name(ctx="load") | nodes.Getattr() | nodes.Getitem() | nodes.Filter() if self._is_lenient:
                return _step("blank", self._strictly(node))
        return self._strictly(node)

    def _strictly(self, node: nodes.Node) -> Any:
        if isinstance(node, nodes.Call | nodes.Filter | nodes.Test) and node.dyn_args:  # as in f(*items)
            node.dyn_args = _step("items", node.dyn_args)
        match node:
            case nodes.Add() | nodes.Sub() | nodes.Mul() | nodes.Div() | nodes.FloorDiv() | nodes.Mod() | nodes.Pow():
                return _step("settle", self._unrounded(node))
            case nodes.Neg() | nodes.Pos():
                return _step("settle", _step("operate", nodes.Const(0), node.operator, self.visit(node.node)))
            case nodes.Getattr():
                return _step("field", self.visit(node.node), node.attr, _path(node))
            case nodes.Getitem(arg=nodes.Slice(start=start, stop=stop, step=step)):
                return _step("slice", *(each and self.visit(each) for each in (node.node, start, stop, step)))
            case nodes.Getitem():
                path = _path(node)
                return _step("field", self.visit(node.node), self.visit(node.arg), path)
            case nodes.Call(node=nodes.Getattr() as target):
                node.node = target.node
                call: Any = self.generic_visit(node)
                given = [nodes.Const(target.attr), *call.args]
                return nodes.Filter(call.node, "(method)", given, call.kwargs, call.dyn_args, call.dyn_kwargs)
            case nodes.AssignBlock(target=nodes.NSRef() as field):
                # Jinja checks that the holder is a namespace only in a plain `set`. A block could change the scope.
                node.target = nodes.Name("_block", "store")
                return [self.visit(node), nodes.Assign(field, nodes.Name("_block", "load"))]
            case nodes.With(targets=[_, _, *_]):  # each value may use the names before it
                node.body = [nodes.With(node.targets[1:], node.values[1:], node.body)]
                node.targets, node.values = node.targets[:1], node.values[:1]
            case nodes.ScopedEvalContextModifier():
                return self.visit(_with_escapes_written_out(node))
            case nodes.If(test=test) | nodes.CondExpr(test=test) | nodes.For(test=nodes.Expr() as test):
                parts = [test, *test.find_all((nodes.Filter, nodes.Test))]
                self._in_conditions |= {id(each): each for each in parts}
            case nodes.Filter(name="length" | "count") if self._is_lenient or id(node) in self._in_conditions:
                # So that `if args.tags | length > 0` is false when the tags were omitted.
                node.node = nodes.Filter(node.node, "default", [nodes.Const("")], [], None, None)
            case nodes.Test() if node.name not in ("defined", "undefined") and id(node) not in self._in_conditions:
                node.node = _step("present", node.node)
        return _with_own_steps(self.generic_visit(node))

    def _unrounded(self, node: nodes.Expr) -> Any:
        if not isinstance(node, nodes.BinExpr) or isinstance(node, nodes.And | nodes.Or):
            return self.visit(node)
        if isinstance(node, nodes.Mul) and isinstance(node.left, nodes.Const) and isinstance(node.left.value, str):
            return _step("repeat", node.left, self.visit(node.right))  # as in '0' * 3
        return _step("operate", self._unrounded(node.left), node.operator, self._unrounded(node.right))


def _with_escapes_written_out(block: nodes.ScopedEvalContextModifier) -> nodes.Scope:
    """An `autoescape` block, with the filter that it stands for after each value that does not have its own."""
    setting = getattr(block.options[0].value, "value", True)
    escape = "tojson" if setting == "json" else "e"
    for output in block.find_all(nodes.Output) if setting not in (False, "none") else ():
        output.nodes = [
            each
            if isinstance(each, nodes.TemplateData) or (isinstance(each, nodes.Filter) and each.name in _ESCAPES)
            else nodes.Filter(each, escape, [], [], None, None)
            for each in output.nodes
        ]
    return nodes.Scope(block.body)


def _with_own_steps(node: nodes.Node) -> nodes.Node:
    """Wraps a node in the STEPS that apply to it. Its children must already have been rewritten."""
    match node:
        case nodes.Output():
            node.nodes = [_step("typed" if type(each) is nodes.TemplateData else "print", each) for each in node.nodes]
        case nodes.For():
            node.iter = _step("loop", node.iter)
        case nodes.Concat():
            return _step("join", *node.nodes)
        case nodes.List() | nodes.Dict() | nodes.Tuple(ctx="load") | nodes.Name(name="varargs" | "kwargs", ctx="load"):
            return _step("build", node)
        case nodes.Compare(ops=[nodes.Operand(op=sign, expr=right)]) if sign in _TESTS:
            holds = _step("compare", node.expr, _TESTS[sign], right)
            return nodes.Not(holds) if sign == "notin" else holds
        case nodes.Compare() | nodes.Test():
            return _step("timed", node)
    return node


def rewritten(tree: nodes.Template, jinja: Environment) -> nodes.Template:
    done: nodes.Template = _Rewriter().visit(tree).set_lineno(1).set_environment(jinja)
    return done
