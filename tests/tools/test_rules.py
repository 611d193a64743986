import pytest
from pydantic import ValidationError

from tests.support.bundles import parameters
from tools import users
from tools.contract import ToolSpec
from tools.rules import Check

SCOPE = {
    "args": {
        "amount": 100,
        "day": "2027-01-01",
        "at": "2026-12-31T17:00:00Z",
        "note": "a > b",
        "items": [1, 2],
        "none_": None,
    },
    "user": {"limit": "50", "tier": "gold"},
    "now": "2027-01-01T00:30:00+08:00",
}


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("amount > 100", False),
        ("args.amount>=100", True),
        ("amount <= user.limit", False),  # as numbers, though one is text
        ("amount * 0.5 <= user.limit", True),
        ("items | length < 3", True),
        ("user.tier == 'gold'", True),
        ('note contains "a > b"', True),
        ("day > now", False),
        ("day >= now", True),
        ("at > now", True),
        ("missing empty", True),
        ("amount <= user.missing", None),
        ("missing == user.missing", None),
        ("missing != 1", None),
        ("none_ != 1", None),
        ("amount < user.tier", None),
        ("note > now", None),
        ("day != 2027-01-01", False),
        ("day > '2026-01-01'", True),
        ("at < day", True),
        ("amount != true", None),
        ("user.tier == 3", None),
        ("items != 'banned'", None),
        ("user.limit == 50", True),
    ],
)
def test_a_check(line, verdict):
    assert Check.model_validate(line).verdict(SCOPE) is verdict


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"confirm_when": "amuont > 1"}, "did you mean amount"),
        ({"confirm_when": "amount > 1 and amount < 5"}, "one comparison"),
        ({"confirm_when": "amount = 1"}, "one comparison"),
        ({"confirm_when": "amount >"}, "value to compare with"),
        ({"confirm_when": "amount > 1", "confirm": False}, "no effect"),
        ({"confirm": "yes"}, "true or false, or staff"),
        ({"confirm": 0}, "true or false, or staff"),
        ({"rules": [{"check": "amount > 1"}]}, "message"),
        ({"rate_limit": "99999999999999999999/minute"}, "at most 1,000,000"),
        ({"rate_limit": "5/9999999999 year"}, "at most a year"),
        ({"only_for": {}}, "signed_in"),
        ({"only_for": "managers"}, "signed_in"),
    ],
)
def test_a_slip_is_refused(fields, words):
    with pytest.raises(ValidationError, match=words):
        ToolSpec(name="t", kind="http", parameters=parameters(amount={}), config={"url": "https://x.example"}, **fields)


@pytest.mark.parametrize(
    ("audience", "user", "belongs"),
    [
        ("signed_in", {"id": 0}, True),
        ("signed_in", {"id": " "}, False),
        ("signed_in", {"id": "anonymous:a"}, False),
        ({"role": "manager"}, {"role": "manager"}, False),
        ({"role": ["manager", "owner"]}, {"id": 1, "role": "owner"}, True),
        ({"role": "manager"}, {"id": 1, "role": "ex-manager"}, False),
        ({"verified": True}, {"id": 1, "verified": 1}, False),
        ({"role": "manager", "verified": True}, {"id": 1, "role": "manager"}, False),
    ],
)
def test_who_belongs(audience, user, belongs):
    assert users.belongs_to(audience, user) is belongs
