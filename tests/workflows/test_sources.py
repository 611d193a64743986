import sqlite3
from contextlib import closing
from importlib import import_module

from workflows.models import POLICIES, Source, sources_with


def test_every_source_has_a_policy_and_only_real_messages_are_metered():
    assert set(POLICIES) == set(Source)
    assert sources_with(is_metered=True) == ["live", "unattended", "schedule", "webhook", "sheet"]
    assert sources_with(is_background=True, sends_writes=True) == []


def test_old_runs_flags_become_their_source():
    old = {  # the conversation, purpose, shadow, unattended and alone of a run that should get each source
        "live": ("real", "live", 0, 0, None),
        "unattended": ("real", "live", 0, 1, None),
        "shadow": ("real", "live", 1, 0, None),
        "test": ("tested", "live", 0, 0, None),
        "shadow_test": ("tested", "live", 1, 0, None),
        "node_test": ("tested", "live", 0, 0, "{}"),
        "candidate": ("real", "candidate", 1, 0, None),
        "evaluation": ("real", "evaluation", 1, 1, None),
    }
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript("""
            CREATE TABLE workflows_conversation (id, tester);
            INSERT INTO workflows_conversation VALUES ('real', NULL), ('tested', 1);
            CREATE TABLE workflows_run (expected, conversation_id, purpose, shadow, unattended, alone);
        """)
        database.executemany("INSERT INTO workflows_run VALUES (?,?,?,?,?,?)", [(k, *row) for k, row in old.items()])
        database.execute(import_module("workflows.migrations.0012_sources_of_old_runs").FOLD)
        assert dict(database.execute("SELECT expected, purpose FROM workflows_run")) == {name: name for name in old}
