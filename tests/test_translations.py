"""Each catalogue holds the phrases of the source, no more and no fewer."""

import ast
import json
import re

import pytest

from tests.support import phrases as source
from tools.base.phrases import CATALOGUES, LANGUAGES, PLACEHOLDER, catalogue

FOR_BROWSERS = ("builder", "chat", "shared", "widget")
# What these say is read only in a terminal or a log, or by a program or a model.
ENGLISH_ONLY = re.compile(
    r"callboard/(?!accounts|builder)|callboard/accounts/sso/config|.*/migrations/|tools/sandbox/guest/"
    r"|workflows/api/(?!chat|pages|json_api)"
    r"|workflows/(actions/unattended|monitoring/spans|privacy/deleting|runtime/store/events)"
    r"|.*/sqlite_process|.*/protocols/adapter|tools/http/proxy\.py"
)
NEVER_SHOWN = {"ImportError", "RuntimeError", "NotImplementedError", "AssertionError"}

every_language = pytest.mark.parametrize("language", LANGUAGES)


def blanks(text):
    return {found[0] for found in PLACEHOLDER.finditer(text)}


def needed():
    found = source.in_python(), source.in_forms(), source.given_to_t(source.typescript(*FOR_BROWSERS))
    assert all(found)
    return set().union(*found)


@every_language
def test_each_phrase_has_a_translation(language):
    assert needed() - {phrase for phrase, text in catalogue(language).items() if text} == set()


@every_language
def test_each_translation_is_used(language):
    others = catalogue(language).keys() - needed() - {f"form::{title}" for title in source.in_forms()}
    assert {phrase for phrase in others if not source.is_quoted(phrase, source.typescript(*FOR_BROWSERS))} == set()


@every_language
def test_each_translation_has_the_placeholders_of_its_phrase(language):
    assert {phrase for phrase, text in catalogue(language).items() if blanks(phrase) != blanks(text)} == set()


@every_language
def test_a_catalogue_is_sorted_and_has_no_phrase_twice(language):
    keys = [key for key, _ in json.loads((CATALOGUES / f"{language}.json").read_bytes(), object_pairs_hook=list)]
    assert keys == sorted(set(keys))


def test_each_template_is_a_literal_and_is_given_its_values():
    faults = []
    for path, call in source.calls():
        template, given = call.args[0], {each.arg for each in call.keywords}
        names_its_values = call.func.id == "t" and None not in given
        if not isinstance(template, ast.Constant) or (
            names_its_values and given != {found[1] for found in PLACEHOLDER.finditer(template.value)}
        ):
            faults.append(f"{path}:{call.lineno}")
    assert faults == []


def is_plain_english(node):
    match node:
        case ast.Constant(str(text)):
            return bool(re.search(r"[A-Za-z]{2}[,:]? [a-z]{2}", text))
        case ast.JoinedStr(parts) | ast.BoolOp(values=parts):
            return any(map(is_plain_english, parts))
        case ast.BinOp(left=one, right=other) | ast.IfExp(body=one, orelse=other):
            return is_plain_english(one) or is_plain_english(other)
    return False


def messages_in(tree):
    for node in ast.walk(tree):
        match node:
            case ast.Raise(ast.Call(func=ast.Name(kind), args=[text, *_])) if kind not in NEVER_SHOWN:
                yield text
            case ast.Call(func=ast.Name("Finding"), args=[_, text, *_]) | ast.keyword("error", text) | ast.Yield(text):
                yield text


def test_what_is_raised_or_found_is_written_as_a_phrase():
    files = {path: tree for path, tree in source.python_files().items() if not ENGLISH_ONLY.match(path)}
    assert len(files) > 100
    found = ((path, text) for path, tree in files.items() for text in messages_in(tree))
    assert [f"{path}:{text.lineno} {ast.unparse(text)}" for path, text in found if is_plain_english(text)] == []
