import asyncio

import pytest

from tools import calling
from tools.contract import ToolSpec
from tools.keyring import Keyring


def run(body, config=None, **fields):
    code = f"def main(n):\n    {body}\n"
    schema = {"properties": {"n": {}}}
    tool = ToolSpec(name="t", kind="code", parameters=schema, config={"code": code, **(config or {})}, **fields)
    return asyncio.run(calling.send(tool, calling.scope_for({"n": 2}, {"id": "u1"}, ""), "", Keyring()))


def test_arguments_are_passed_by_name_and_the_result_is_json():
    assert run("return {'pair': (n, n / 4), 3: None}").value == {"pair": [2, 0.5], "3": None}


def test_a_code_tool_can_be_given_the_user():
    assert run("return n", {"arguments": {"n": "{{ user.id }}"}}).value == "u1"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("raise ValueError('no such order')", "ValueError: no such order (line 2)"),
        ("import socket", "subset of Python"),
        (f"return open({__file__!r}).read()", "no files"),
        ("return 'x' * 10**9", "MemoryError"),
        ("return ['x' * 10**6] * 10**5", "more than 5,000,000 characters"),
        ("return [10**300] * 20_000", "more than 5,000,000 characters"),
        ("return {1, 2}", "must return JSON values"),
        ("return float('nan')", "not a number"),
        ("return 10 ** 5000", "must return JSON values"),
    ],
)
def test_failures_are_explained(body, words):
    assert words in run(body).error


@pytest.mark.parametrize("body", ["while True: pass", "import time; time.sleep(99)", "while True: print('x' * 1000)"])
def test_code_is_stopped_at_its_timeout(body):
    result = run(body, timeout=0.3)
    assert "timed out" in result.error
    assert not result.in_doubt
