import json

from tests.support import weather
from tests.support.backend import calls, says
from tests.support.bundles import model


def test_the_shops_tools(admin, backend):
    shop = admin.ok("GET", "/workflows/shop/bundle")
    shop["models"], shop["workflows"][0]["slug"] = [model(backend) | {"name": "examples"}], "scripted-shop"
    backend.script = [
        calls(("get_order", {"order_id": "a1001"}), ("calculate_discount", {"price": 100, "percent_off": 20})),
        calls(("refund_order", {"order_id": "A1002"})),
        says("Done."),
    ]
    admin.decide(admin.run(admin.publish(shop)), "approve")
    order, discount, refund = backend.last_results
    assert json.loads(order)["status"] == "shipped"
    assert discount == "100 at 20% off is 80."
    assert json.loads(refund) == {"order_id": "A1002", "status": "refunded", "amount": 35.5}


def test_the_weather_cascade(admin, backend):
    backend.script = [
        calls(("find_city", {"city": "Nowhere"}), ("find_city", {"city": "Berlin"})),
        calls(("get_forecast", {"latitude": 52.52, "longitude": 13.41})),
        says("Rain tomorrow."),
    ]
    admin.run(admin.publish(weather.mocked(backend, model(backend))))
    nowhere, berlin, forecast = backend.last_results
    assert nowhere == "No city has that name."
    assert berlin.startswith("Berlin (Germany) is at latitude 52.52, longitude 13.41.")
    assert weather.query_of(backend.shop_requests[-1])["latitude"] == "52.52"
    assert json.loads(forecast)["tomorrow"] == {"low_celsius": 0.5, "high_celsius": 6.5, "chance_of_rain_percent": 85}
