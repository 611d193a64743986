"""Reads a file of YAML 1.2 or JSON from outside, within limits."""

import math
import re

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import ScalarNode

from tools.base import numbers
from tools.base.errors import Refusal
from tools.base.phrases import t
from tools.base.values import MAX_DEPTH, MAX_VALUES, Json, NotJson, clean, parse

MAX_BYTES = 20 * 2**20

_HINTS = {
    r"[:-]\s+\{\{": t("Put quotes around a value that begins with {{."),
    "\xa0": t("Replace the no-break space there with a plain one."),
    r"^ *\t": t("Indent with spaces, not tabs."),
    "^```": t("Remove the Markdown fence."),
}


class _Constructor(SafeConstructor):
    """A date stays text, as JSON has no other way to hold one. So does a lone =. A number keeps its digits."""

    def construct_number(self, node: ScalarNode) -> Json:
        nearest = self.construct_yaml_float(node)
        return (
            numbers.read(node.value.replace("_", "")) if math.isfinite(nearest) and ":" not in node.value else nearest
        )


_Constructor.add_constructor("tag:yaml.org,2002:float", _Constructor.construct_number)
_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)
_Constructor.add_constructor("tag:yaml.org,2002:value", SafeConstructor.construct_yaml_str)


class _OfPyYaml(_Constructor):
    """PyYAML writes YAML 1.1, in which 089 and 1e3 are text and so get no quotes."""

    def construct_text_or_number(self, node: ScalarNode) -> Json:
        if re.fullmatch(r"[-+]?(0o?[\d_]+|[\d_]+[eE].*|[\d_.]+[eE]\d+)", node.value):
            return node.value
        return self.construct_yaml_int(node) if str(node.tag).endswith("int") else self.construct_number(node)


_OfPyYaml.add_constructor("tag:yaml.org,2002:int", _OfPyYaml.construct_text_or_number)
_OfPyYaml.add_constructor("tag:yaml.org,2002:float", _OfPyYaml.construct_text_or_number)


def load(content: bytes, noun: str, *, is_from_pyyaml: bool = False) -> Json:
    """`noun` is what a refusal calls the file."""
    if len(content) > MAX_BYTES:
        raise Refusal(t("A {noun} may be at most {limit} MB.", noun=noun, limit=MAX_BYTES // 2**20))
    try:
        text = content.decode("utf-8-sig")
        return _json_or_yaml(text, _OfPyYaml if is_from_pyyaml else _Constructor)
    except UnicodeDecodeError as error:
        raise Refusal(
            t("The {noun} is not UTF-8 (byte {start}). Save it as UTF-8.", noun=noun, start=error.start)
        ) from None
    except (RecursionError, MaxDepthExceededError):
        raise Refusal(t("The {noun} is nested more than {limit} levels deep.", noun=noun, limit=MAX_DEPTH)) from None
    except MarkedYAMLError as error:
        raise Refusal(t("The {noun} is not valid YAML: {error}", noun=noun, error=_yaml_problem(error, text))) from None
    except Exception as error:  # noqa: BLE001  (the YAML parser raises all sorts for odd tags and directives)
        raise Refusal(t("The {noun} cannot be read: {error}.", noun=noun, error=error)) from None


def _json_or_yaml(text: str, constructor: type[_Constructor]) -> Json:
    try:
        return parse(text)  # JSON is tried first, as it parses hundreds of times faster than YAML
    except NotJson:
        if re.match(r'\s*\{\s*"', text):
            raise
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = constructor
    yaml.max_depth = MAX_DEPTH
    # Only aliases can make a text hold more values than characters.
    return clean(yaml.load(text), min(len(text) + 100_000, MAX_VALUES))


def _yaml_problem(error: MarkedYAMLError, text: str) -> str:
    mark = error.problem_mark or error.context_mark
    lines = ["".join(text.split("\n")[each.line : each.line + 1]) for each in (error.context_mark, mark) if each]
    hints = (" " + hint for pattern, hint in _HINTS.items() if any(re.search(pattern, line) for line in lines))
    return t("line {line}: {problem}.", line=mark.line + 1, problem=error.problem or error.context) + next(hints, "")
