"""Jinja's sandbox, set up for JSON values."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any

from jinja2 import Template, Undefined, nodes, pass_context
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import Cycler

from tools.base import numbers
from tools.base.values import Json, clean, parse
from tools.templating import compiling, conversions, operations, texts
from tools.templating.budget import Absent, current, refuse
from tools.templating.filters import FILTERS, TESTS, Filter, guarded, items_of


class Engine(SandboxedEnvironment):
    def __init__(self, write: Callable[[Json], str], filters: Mapping[str, Filter]) -> None:
        super().__init__(
            undefined=operations.Missing,
            keep_trailing_newline=True,
            optimized=False,  # it would work out expressions while compiling
            extensions=["jinja2.ext.loopcontrols", "jinja2.ext.do", compiling.Lenient],
        )
        self._write = write
        own = {name: guarded(each) for name, each in filters.items()}
        self.filters = FILTERS | own | compiling.STEPS | {"(print)": pass_context(lambda _, value: self.printed(value))}
        self.filters["(python)"] = _as_python
        self.tests = TESTS
        self.globals.pop("lipsum")
        self.globals |= {"range": operations.whole_numbers, "dict": _dict, "cycler": _cycler, "null": None}
        self._lexer = compiling.ExactLexer(self)

    @property
    def lexer(self) -> compiling.ExactLexer:
        return self._lexer

    def concat(self, parts: Iterable[Json]) -> str:
        """Jinja calls this with the output of a block or a macro."""
        return texts.join(parts)

    def printed(self, value: Json) -> str:
        current.get().spend(len(text := self._write(as_json(value))))
        return text

    def getitem(self, obj: Any, argument: Any) -> Any:
        """Looks up an item's field for a filter such as `map`. Other lookups are rewritten to `operations.field`."""
        current.get().check_the_time()
        return operations.field(obj, argument, str(argument), Absent)

    def getattr(self, obj: Any, attribute: str) -> Any:
        return self.getitem(obj, attribute)

    def call_test(self, *given: Any, **named: Any) -> Any:
        """A filter such as `select` comes here for each item."""
        current.get().check_the_time()
        return super().call_test(*given, **named)

    def call(self, context: Context, function: Any, /, *given: Any, **named: Any) -> Any:
        current.get().check_the_time()  # a macro may call itself
        if isinstance(function, LoopContext):  # a recursive loop
            given = tuple(current.get().turns(items_of(each)) for each in given)
        return super().call(context, function, *given, **named)

    def text(self, source: str, scope: Mapping[str, Json]) -> str:
        template = _compiled(self, source)
        return texts.join(template.root_render_func(self._context(template, scope)))

    def value(self, expression: str, scope: Mapping[str, Json]) -> Json:
        template = _compiled(self, f"{{% set _value = ({expression}) %}}")
        context = self._context(template, scope)
        list(template.root_render_func(context))
        return context.vars["_value"]

    def _context(self, template: Template, scope: Any) -> Context:
        """A context that refers to the scope without copying it, because the scope may be large."""
        return template.new_context(ChainMap(scope, self.globals), shared=True)  # type: ignore[arg-type]


@lru_cache(maxsize=4096)
def _compiled(engine: Engine, source: str) -> Template:
    tree: nodes.Template = compiling.rewritten(engine.parse(source), engine)
    return engine.from_string(tree)


def _as_python(value: Json) -> str:
    return "" if type(value) in (Undefined, Absent) else conversions.as_python(as_json(value))


def _dict(*given: Json, **named: Json) -> Json:
    return operations.built(dict(*given, **named))


def _cycler(*items: Json) -> Cycler:
    return Cycler(*(items[0] if len(items) == 1 and isinstance(items[0], list) else items))


def as_json(value: Json) -> Json:
    """What a template has made, as plain JSON. `x if condition` is null when the condition is false."""
    if isinstance(value, Undefined):
        return None if type(value) is Undefined else refuse(value)
    if isinstance(value, list | tuple | dict):
        return parse(texts.text_of(value))  # much quicker than `clean`
    return clean(numbers.without_point(value))
