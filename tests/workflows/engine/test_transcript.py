"""The server and the browser each add a run's events up, and must agree wherever a page joins in."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.chat_code import reducer
from workflows.api import visitor_view
from workflows.engine.transcript import Transcript


def event(kind, **fields):
    return st.fixed_dictionaries({"type": st.just(kind), **fields})


def ids(prefix):
    return st.sampled_from([f"{prefix}1", f"{prefix}2"])


TEXT = st.text(max_size=3)
EVENTS = st.one_of(
    event("node.started", node=ids("node")),
    event("text.delta", message_id=ids("message"), text=TEXT),
    event("text.delta", message_id=ids("message"), text=TEXT, joins=st.just(True)),
    event("text.form", message_id=ids("message"), form=st.just({"choices": ["a"]})),
    event("text.citations", message_id=ids("message"), citations=st.lists(st.just({"number": 1}), max_size=1)),
    event("text.reset", message_id=ids("message")),
    event("tool.started", call_id=ids("call"), tool=TEXT, label=TEXT),
    event("tool.waiting", call_id=ids("call")),
    event("tool.finished", call_id=ids("call"), ok=st.booleans()),
    event("tool.finished", call_id=ids("call"), ok=st.just(True), files=st.just([{"id": "file_a"}])),
    event("approval.requested", id=ids("ask"), title=TEXT, fields=st.just([]), by=st.sampled_from(["user", "staff"])),
    event("approval.decided", id=ids("ask"), decision=st.sampled_from(["approve", "reject"])),
    event("question.asked", id=ids("question"), question=TEXT, choices=st.just(["a"])),
    event("question.answered", id=ids("question"), fields=st.none() | st.just([{"label": "", "value": "a"}])),
    event("notice", text=TEXT, progress=st.none() | st.just(0.5)),
    event("run.waiting", pending=st.lists(st.fixed_dictionaries({"id": ids("ask"), "kind": st.just("approval")}))),
    event("run.finished", status=st.just("failed")),
)


@pytest.fixture(scope="module")
def browser_sum():
    with reducer("transcript.ts", "apply") as reduce:
        yield lambda run, events: reduce(run, events)["items"]


@settings(max_examples=300)
@given(st.lists(EVENTS, max_size=15), st.lists(EVENTS, min_size=5, max_size=25))
def test_a_snapshot_plus_the_later_events_equals_a_fresh_snapshot(browser_sum, earlier, later):
    server = Transcript()
    for each in earlier:
        server.apply(each)
    snapshot = server.snapshot()
    sent = [each for each in later if server.apply(each)]

    follower = Transcript()
    for each in [snapshot, *sent]:
        follower.apply(each)
    assert follower.saved() == server.saved()
    shown = list(filter(None, map(visitor_view.event, sent)))
    assert browser_sum(visitor_view.transcript(snapshot), shown) == visitor_view.transcript(server.saved())["items"]
