"""The examples in a browser, in two languages, on a scripted model. Each meets a correction and a change of mind."""

import json
import re
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.support import weather
from tests.support.backend import calls, says
from tests.support.bundles import model
from tests.support.screens import accessibility_faults
from tests.support.uploads import picture
from tests.support.visitors import Visitor

A_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@pytest.fixture(params=["en", "zh"])
def visit(request, admin, backend, open_page):
    """Opens a copy of an example. At the end, a Chinese visitor must have seen no English."""
    visitors = []

    def open_chat(slug, bundle=None):
        bundle = bundle or admin.ok("GET", f"/workflows/{slug}/bundle") | {"models": [model(backend)]}
        bundle["workflows"][0] |= {"slug": f"{slug}-{uuid4().hex[:8]}", "public": True}
        for node in bundle["workflows"][0]["nodes"]:
            if "model" in node.get("config", {}):
                node["config"]["model"] = "scripted"
        visitors.append(Visitor(open_page, f"/chat/{admin.publish(bundle)}", request.param))
        return visitors[0]

    yield open_chat
    assert not backend.script
    if request.param == "zh":
        assert visitors[0].english_seen() == []


def asked_last(backend):
    return backend.histories[-1][-1]["content"]


@pytest.mark.usefixtures("shop_marks_lifted")
def test_the_shop(visit, backend):
    def refund(order):
        return calls(("refund_order", {"order_id": order}))

    both = calls(("get_order", {"order_id": "A1001"}), ("calculate_discount", {"price": 100, "percent_off": 20}))
    backend.script = [both, says("It has shipped, and the price is 80."), refund("A1002"), refund("A1003")]
    (customer := visit("shop")).takes_suggestion(0)
    customer.reads("It has shipped, and the price is 80.", "已发货，2 天后送达。100 元优惠 20% 后是 80 元。")
    assert "at 20% off" in backend.histories[0][0]["content"]

    customer.says("Please refund order A1002.", "请给订单 A1002 退款。")
    customer.says("Sorry, I meant A1003.", "不对，是 A1003")
    assert asked_last(backend) == customer.own("Please refund order A1003.", "请给订单 A1003 退款。")
    customer.is_asked_to_approve(["A1003", "120"], ["A1003", "120"])
    customer.says("Never mind, I will keep it.", "算了，不退了")
    customer.reads("I will do nothing more", "不再办理")
    expect(customer.page.locator(".approval.dropped")).to_have_count(2)

    backend.script = [refund("A1002"), says(customer.own("Refunded.", "已为您退款。"))]
    customer.says("Refund A1002 after all.", "还是把 A1002 退了吧")
    customer.presses("Approve", "同意")
    customer.reads("Refunded.", "已为您退款。")
    backend.script = [refund("A1002"), says("It was refunded already.")]
    customer.says("Refund A1002.", "给 A1002 退款")
    customer.reads("It was refunded already.", "这次没有退款。")
    customer.says("A human, please.", "转人工")
    expect(customer.page.locator(".handover")).to_contain_text(customer.own("A person from our team", "客服"))
    customer.presses("Stop waiting", "不再等待")
    expect(customer.page.locator(".handover").last).to_contain_text(customer.own("back with the assistant", "助手"))


def test_the_shops_help_centre_and_a_damaged_item(visit, backend):
    customer = visit("shop")
    backend.script = customer.own([says("The warranty on a kettle lasts two years.")], [])
    customer.takes_suggestion(2)
    customer.reads("lasts two years. 1", "羊毛毯和茶具保修一年。1")
    customer.presses("Source 1: help-centre.md", "来源 1：帮助中心.md")
    expect(customer.page.locator(".sources blockquote")).to_contain_text(customer.own("blankets", "羊毛毯"))

    customer.page.locator("input[type=file]").set_input_files({"name": "1.png", "mimeType": "", "buffer": picture()})
    customer.says("It came like this.", "收到就是这样")
    customer.is_asked_to_approve(["1.png", "It came like this."], ["1.png", "收到就是这样"])
    customer.presses("Approve", "同意")
    customer.reads("Your photo is on ticket T", "您的照片已附在工单 T")


def test_the_weather(visit, backend):
    def cascade(city, latitude, longitude, answer):
        place = {"latitude": latitude, "longitude": longitude}
        return [calls(("find_city", {"city": city})), calls(("get_forecast", place)), says(answer)]

    visitor = visit("weather", weather.mocked(backend, model(backend)))
    backend.script = cascade("深圳", 22.55, 114.07, "It will rain.")
    visitor.says("Will it rain in 深圳 tomorrow?", "深圳明天会下雨吗？")
    visitor.reads("It will rain.", "明天 0.5 至 6.5°C，降水概率 85%。")
    assert backend.last_results[0].startswith("深圳 (China) is at latitude 22.55, longitude 114.07.")
    assert "85%" in backend.last_results[1]

    backend.script = cascade("Beijing", 39.91, 116.4, visitor.own("Cold in Beijing.", "北京很冷。"))
    visitor.says("Sorry, I meant Beijing.", "不对，我问的是北京")
    visitor.reads("Cold in Beijing.", "北京很冷。")
    assert "is at latitude 39.91" in backend.last_results[-2]

    backend.script = [calls(("find_city", {"city": "Atlantis"})), says("I cannot find it.")]
    visitor.says("Forget that. What about Atlantis?", "算了，亚特兰蒂斯呢？")
    visitor.reads("I cannot find it.", "没有查到这个城市的天气。")
    assert backend.last_results[-1] == "No city has that name."


def test_the_restaurant(visit, backend):
    def booking(**change):
        return calls(("book_table", {"day": "tomorrow", "time": "19:00", "guests": 4} | change))

    backend.script = [booking(day="yesterday"), booking(guests=30), booking(time="15:00"), booking(time="7"), booking()]
    (guest := visit("restaurant")).says("A table tomorrow at 7pm.", "明天晚上七点")
    guest.reads("For how many people?", "请问几位？")
    guest.says("Four", "四位")
    assert re.search(f"{A_DATE.pattern}, time 19:00, guests 4", backend.histories[0][-1]["content"])
    told = guest.own(["from tomorrow on", "8 at most", "The times are"], ["明天及以后", "最多 8 人", "时间只能是"])
    assert [words in result for words, result in zip([*told, "time"], backend.last_results, strict=True)] == [True] * 4
    guest.is_asked_to_approve(*[[A_DATE, "19:00", "4"]] * 2)

    backend.script = [booking(guests=6), says("It is booked.")]
    guest.says("Sorry, make it 6.", "不对，是 6 个人")
    guest.reads("Book a table for 6", "预订 6 人的餐位")
    guest.presses("Decline", "拒绝")
    guest.reads("Nothing was booked.", "没有订位。")
    expect(guest.turn).not_to_contain_text("It is booked.")
    guest.says("Never mind.", "算了，不订了")
    guest.reads("I will book nothing more", "不再订位")

    backend.script = [booking(guests=2), says("I could not book it.")]
    guest.says("For 2 after all, tomorrow at 7.", "还是订明天 7 点，2 个人")
    guest.presses("Approve", "同意")
    guest.reads("A table for 2 is booked on", "19:00 的 2 人餐位。")


def test_the_flight(visit, backend):
    backend.script = [says(json.dumps({"cities": ["London", "Mumbai"]}))] * 5  # as wrong as a small model can be
    (traveller := visit("flights")).says("I want to fly from Berlin.", "我想从柏林出发")
    traveller.reads("From Berlin, then. Where to?", "从柏林出发。您要去哪里？")
    traveller.says("To Paris", "去巴黎")
    traveller.reads("From Berlin to Paris tomorrow", "从柏林到巴黎")
    traveller.says("Sorry, to Madrid instead", "不好意思，改去马德里")
    traveller.reads("From Berlin to Madrid tomorrow", "从柏林到马德里")
    traveller.says("Never mind.", "算了，不订了")
    traveller.reads("I have dropped this search.", "这次不订了")

    traveller.says("Book a flight from London to Madrid.", "我想订一张从伦敦到马德里的机票")
    traveller.presses("CB205 at 12:15, €129", "CB205，12:15 起飞，129 欧元")
    name = traveller.page.get_by_role("textbox", name=traveller.own("Full name", "姓名"))
    expect(name).to_be_visible()
    traveller.page.reload()
    name.fill(traveller.own("A Traveller", "旅客"))
    assert accessibility_faults(traveller.page) == []
    traveller.presses("Continue", "继续")
    traveller.is_asked_to_approve(
        ["London", "Madrid", A_DATE, "12:15", "CB205", "A Traveller", "129"],
        ["伦敦", "马德里", A_DATE, "12:15", "CB205", "旅客", "129"],
    )
    traveller.presses("Approve", "同意")
    traveller.reads("Booked. Your ticket is CB205", "预订成功，您的票号是 CB205")


def test_the_sales_analyst(visit, backend):
    (analyst := visit("sales")).takes_suggestion(2)
    analyst.reads("the highest is East / Blanket ($34,440)", "最高的是东区 / 毛毯（34,440 美元）")
    chart = analyst.own("Chart: Revenue by region and product", "按地区和产品统计的营收")
    expect(analyst.turn.get_by_role("img", name=chart).locator("rect")).to_have_count(12)
    expect(analyst.turn.locator(".tool")).to_have_count(1)
    analyst.says("Sorry, I meant units.", "不是营收，是销量")
    analyst.reads("Units: the highest is East / Kettle (711)", "销量最高的是东区 / 水壶（711）")
    analyst.says("Actually, just the total revenue in the East.", "算了，只看东区的总营收")
    analyst.reads("Revenue (East): $87,255", "营收（东区）： 87,255 美元")

    top = "SELECT month, SUM(units) AS units FROM sales GROUP BY month ORDER BY 2 DESC LIMIT 3"
    backend.script = [says(json.dumps({"sql": sql})) for sql in (top, "DELETE FROM sales")]
    analyst.says("Top 3 months by units", "销量最高的前 3 个月")
    analyst.reads("A model wrote this query", "查询由模型编写")
    analyst.reads("2026-10 (474)", "2026-10（474）")
    analyst.says("Delete the revenue.", "删除营收")
    analyst.reads("I could not work that out.", "这个问题我算不出来。")
