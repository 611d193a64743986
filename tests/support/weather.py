"""The weather example, pointed at a Backend that answers in Open-Meteo's shape."""

import re
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from callboard import examples
from tests.support.backend import as_json
from workflows.actions import bundle_file

BERLIN = {"id": 1, "name": "Berlin", "latitude": 52.52, "longitude": 13.41, "country": "Germany"}
FORECAST = {
    "current": {"time": "2027-01-01T12:00", "temperature_2m": 3.5},
    "daily": {
        "time": ["2027-01-01", "2027-01-02"],
        "temperature_2m_min": [-1.5, 0.5],
        "temperature_2m_max": [4.5, 6.5],
        "precipitation_probability_max": [10, 85],
    },
}


def query_of(request):
    return dict(parse_qsl(urlsplit(request.path).query))


def _answer(request):
    if request.path.startswith("/v1/forecast"):
        return as_json(FORECAST)
    return as_json({"results": [BERLIN]} if query_of(request)["name"] == "Berlin" else {"generationtime_ms": 0.5})


def mocked(backend, model):
    backend.answers = [_answer] * 10
    text = Path(examples.__file__).with_name("weather.yaml").read_text(encoding="utf-8")
    text = re.sub(r"https://[\w.-]+", backend.url, text).replace("slug: weather", "slug: mocked-weather")
    bundle = bundle_file.load(text.replace("model: examples", f"model: {model['name']}").encode())
    return bundle | {"models": [model]}
