import pytest

from tests.support.bundles import parameters
from tools import advice
from tools.contract import ToolSpec

GOOD = {
    "name": "get_order",
    "description": "Look up an order. Use it when the customer asks where an order is.",
    "parameters": parameters(order_id={"type": "string", "description": "Such as A1, B2 or C3"}),
}
OTHERS = [
    {
        "name": "refund_order",
        "description": "Refund an order. Use it only when the customer asks for a refund.",
    },
    {"name": "查天气", "description": "查询城市的天气。当用户询问天气时使用。"},
]


def described(**schema):
    return {"description": "Something.", **schema}


def test_a_good_tool_gets_none():
    assert list(advice.on_wording(GOOD, OTHERS)) == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"description": " "}, "Describe the tool"),
        ({"description": "Returns parcel data."}, "Say when to use"),
        ({"parameters": parameters(a=described(type="array", items=parameters(sku={})))}, "parameter a.sku"),
        ({"parameters": parameters(status=described(type="string"))}, "status seems to take only a few"),
        ({"parameters": parameters(how={"type": "string", "description": "One of air, sea"})}, "how seems to take"),
        (
            {"parameters": parameters(a=described(**parameters(b=described(**parameters(c={})))))},
            "a.b is nested deeply",
        ),
        (
            {"name": "refund", "description": "Refunds an order. Use it when a customer asks for a refund."},
            "like refund_order",
        ),
        ({"name": "天气", "description": "查询城市天气。当用户询问天气时使用。"}, "like 查天气"),
    ],
)
def test_each_weakness_gets_one_tip(change, words):
    [tip] = advice.on_wording(GOOD | change, OTHERS)
    assert words in tip


@pytest.mark.parametrize(
    ("fields", "config", "words"),
    [
        ({"effect": "read"}, {"method": "post", "json": "{{ args }}"}, "not a GET"),
        ({"confirm": False}, {"query": {"id": "{{ args.order_id }}"}}, "without anyone being asked"),
        ({}, {}, "never uses order_id"),
    ],
)
def test_a_risky_setting_gets_one_tip(fields, config, words):
    [tip] = advice.on_behaviour(ToolSpec(**GOOD, **fields, kind="http", config={"url": "https://x.example", **config}))
    assert words in tip
