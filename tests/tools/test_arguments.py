from datetime import date

import pytest

from tests.support.bundles import parameters
from tools import arguments as checking
from tools.errors import Failure

LINE = parameters(count={"type": "integer", "maximum": 5})

THURSDAY = date(2026, 12, 31)


def check(schema, given):
    return checking.check(schema, given, THURSDAY)


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ({"type": "number"}, "12", "x: '12' is not of type 'number'"),
        ({"type": "number"}, True, "x: True is not of type 'number'"),
        ({"enum": ["s", "m"]}, "xl", "x: 'xl' is not one of ['s', 'm']"),
        ({"type": "array", "items": LINE}, [{"count": 9}], "x[0].count: 9 is greater than the maximum of 5"),
        ({"type": "string", "format": "date"}, "2027-02-30", "is not a 'date'"),
        ({"type": "string", "format": "date-time"}, "soon", "is not a 'date-time'"),
        ({"type": "string", "format": "uri"}, "not a uri", "is not a 'uri'"),
        ({"pattern": r"^A\d+$"}, "A1\n", "does not match"),
        ({"pattern": r"^A\d+$"}, "A１", "does not match"),
        ({"pattern": r"^\S+$"}, "a\u3000b", "does not match"),
        ({"pattern": r"^[^\s@]+$"}, "a\xa0b", "does not match"),
        ({"uniqueItems": True}, [{"a": 1}, {"a": 1.0}], "must all be different"),
        ({"$dynamicRef": "#gone"}, 1, "leads nowhere"),
        ({"multipleOf": 0.01}, 19.999, "not a multiple of 0.01"),
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, "x", "not of type 'integer', or"),
    ],
)
def test_a_refusal_names_the_field_and_the_rule(field, value, words):
    with pytest.raises(Failure) as refusal:
        check(parameters(x=field), {"x": value})
    assert words in str(refusal.value)


def test_a_dollar_sign_can_be_matched():
    assert check(parameters(x={"pattern": r"^[$€]\d\$$"}), {"x": "$5$"})[0] == {"x": "$5$"}


def test_cents_are_a_multiple_of_a_cent():
    assert check(parameters(x={"multipleOf": 0.01}), {"x": 19.99}) == ({"x": 19.99}, [])


@pytest.mark.parametrize(
    ("schema", "kept"),
    [
        ({"properties": {"a": {}}}, ["a"]),
        ({"properties": {"a": {}}, "additionalProperties": False}, ["a"]),
        ({"properties": {"a": {}}, "additionalProperties": True}, ["a", "b", "x_c"]),
        ({"additionalProperties": {"type": "integer"}}, ["a", "b", "x_c"]),
        ({"patternProperties": {"^x_": {}}}, ["x_c"]),
        ({"allOf": [{"$ref": "#/$defs/b"}], "$defs": {"b": {"properties": {"b": {}}}}}, ["b"]),
    ],
)
def test_only_declared_arguments_pass(schema, kept):
    arguments, dropped = check(schema, {"a": 1, "b": 2, "x_c": 3})
    assert list(arguments) == kept
    assert sorted(kept + dropped) == ["a", "b", "x_c"]


def test_nested_json_sent_as_text_is_read_only_where_text_is_not_wanted():
    schema = parameters(lines={"type": "array"}, note={"type": "string"})
    assert check(schema, {"lines": "[1]", "note": "[1]"})[0] == {"lines": [1], "note": "[1]"}


def test_arguments_must_be_an_object():
    with pytest.raises(Failure, match="must be a JSON object"):
        check(parameters(), [1])
