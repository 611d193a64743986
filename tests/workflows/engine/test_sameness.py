from copy import deepcopy

import pytest

from tests.support.bundles import node, parameters, workflow
from workflows.engine.sameness import is_same_plan

[GRAPH] = workflow(node("pay", "tool", tool="refund", confirm=True))["workflows"]
TOOL = {"name": "refund", "kind": "http", "parameters": parameters(order={}, amount={}), "config": {"a": 1, "b": 2}}
INNER = {"graph": GRAPH, "tools": {"refund": TOOL, "other": {"name": "other"}}, "models": {}}
PLAN = INNER | {"workflows": {"inner": deepcopy(INNER)}}


def reverse(holder, name):
    holder[name] = dict(reversed(holder[name].items()))


def changed(change, *, inside):
    plan = deepcopy(PLAN)
    change(plan["workflows"]["inner"] if inside else plan)
    return plan


@pytest.mark.parametrize("inside", [False, True])
@pytest.mark.parametrize(
    ("change", "is_same"),
    [
        (lambda plan: plan["graph"].update(public=False), True),
        (lambda plan: reverse(plan["graph"]["nodes"][1], "config"), True),
        (lambda plan: reverse(plan, "tools"), True),
        (lambda plan: reverse(plan["tools"], "refund"), True),
        (lambda plan: reverse(plan["tools"]["refund"], "config"), True),
        (lambda plan: reverse(plan["tools"]["refund"]["parameters"], "properties"), False),
        (lambda plan: plan["tools"]["refund"].update(timeout=15), False),  # only a set timeout binds a workflow tool
        (lambda plan: plan["graph"]["nodes"][1]["config"].update(confirm=False), False),
        (lambda plan: plan["models"].update(spare={"name": "spare"}), False),
    ],
)
def test_only_what_could_change_a_run_counts(change, is_same, inside):
    assert is_same_plan(PLAN, changed(change, inside=inside)) == is_same


@pytest.mark.parametrize("inside", [False, True])
def test_positions_count_only_when_asked_for(inside):
    moved = changed(lambda plan: plan["graph"]["nodes"][0].update(position={"x": 1, "y": 2}), inside=inside)
    assert (is_same_plan(PLAN, moved), is_same_plan(PLAN, moved, with_positions=True)) == (True, False)


@pytest.mark.parametrize("inside", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda plan: plan["graph"]["nodes"][0].update(title={"en": "Begin", "zh": "开始"}),
        lambda plan: plan["graph"].update(notes=[{"text": "Ask finance first."}]),
    ],
)
def test_titles_and_notes_count_only_when_asked_for(change, inside):
    worded = changed(change, inside=inside)
    assert is_same_plan(PLAN, worded)
    assert not is_same_plan(PLAN, worded, with_words=True)
    assert not is_same_plan(PLAN, worded, with_positions=True)
