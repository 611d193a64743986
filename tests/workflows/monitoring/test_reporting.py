"""Prometheus metrics, OpenTelemetry traces and JSON logs."""

import json
from collections import Counter

import httpx2
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.backend import Backend, Response, calls, says
from tests.support.bundles import REFUND, assistant, node, refund, workflow
from tests.support.client import Client
from tests.support.measured import WRONG_KEY, counted, play_four_runs, shop
from tests.support.processes import Server, callboard, environment, eventually


def scrape(client, slug):
    response = client.http.get("/metrics")
    assert response.status_code == 200, response.text
    samples = (sample for family in text_string_to_metric_families(response.text) for sample in family.samples)
    own = (sample for sample in samples if sample.labels.pop("workflow", slug) == slug)
    return {(sample.name.removeprefix("callboard_"), *sorted(sample.labels.values())): sample.value for sample in own}


def test_metrics_need_their_key_which_opens_nothing_else(server, admin, runner):
    monitor = Client(server.url, server.new_key("monitor"))
    assert httpx2.get(f"{server.url}/api/metrics").status_code == 401
    assert [each.http.get("/metrics").status_code for each in (runner, monitor, admin)] == [403, 200, 200]
    assert monitor.try_to_start("weather").status_code == 401
    assert monitor.http.post(f"{server.url}/mcp").status_code == 401


def test_a_hand_over_counts_as_waiting_for_a_person(admin):
    run = admin.run(admin.publish(workflow(node("staff", "handoff"))))
    metrics = scrape(admin, run["slug"])
    admin.cancel(run)
    assert metrics["pending_decisions", "handoff"] >= 1
    assert ("timers", "handoff") not in metrics


def test_metrics_add_up_across_processes_and_survive_an_erasure(admin, backend):
    slug = admin.publish(shop(backend))
    admin.ok("POST", f"/runs/{play_four_runs(admin, backend, slug)[3]['id']}/resume?wait=30")
    backend.script = [calls(REFUND)]
    asking = assistant(backend, refund(backend))
    asking["workflows"][0]["slug"] = slug
    admin.publish(asking)
    waiting = admin.run(slug)
    assert scrape(admin, slug)["pending_decisions", "approval"] >= 1
    admin.cancel(waiting)  # the web process ends this one
    assert callboard("user", "erase", f"customer-of-{slug}", "--yes").returncode == 0
    expected = {
        ("runs_total", "succeeded"): 4,
        ("runs_total", "failed"): 1,
        ("runs_total", "cancelled"): 1,
        ("run_seconds_count",): 5,
        ("run_seconds_bucket", "+Inf"): 5,
        ("tool_calls_total", "error", "find_order"): 1,
        ("tool_calls_total", "not_sent", "refund"): 2,
        ("first_tries_total", "false", "refund"): 1,
        ("tokens_total", "input", "scripted"): 700,
    }
    eventually(lambda: expected.items() <= scrape(admin, slug).items())
    assert scrape(admin, slug)["cost_total", "scripted"] == pytest.approx(0.84)


class Collector(Backend):
    status = 200

    def respond(self, request):
        self.shop_requests.append(request)
        return Response([], self.status, headers={"Content-Length": "0"})

    @property
    def spans(self):
        batches = [ExportTraceServiceRequest.FromString(request.body) for request in self.shop_requests]
        scopes = [scope for batch in batches for each in batch.resource_spans for scope in each.scope_spans]
        return [span for scope in scopes for span in scope.spans]


@pytest.mark.parametrize("traces", ["on", "content"])
def test_a_run_that_waits_fails_and_resumes_gives_each_span_once(tmp_path, backend, traces):
    backend.script, bundle = [counted(calls(REFUND)), WRONG_KEY, says("Refunded.")], assistant(backend, refund(backend))
    settings = {"CALLBOARD_TRACES": traces, "CALLBOARD_LOG_FORMAT": "json"}
    with Collector() as collector:
        variables = environment(tmp_path, OTEL_EXPORTER_OTLP_ENDPOINT=collector.url, **settings)
        with Server("--no-examples", env=variables) as server:
            admin = Client(server.url, server.new_key("admin"))
            run = admin.decide(admin.run(admin.publish(bundle), "My parcel broke."), "approve")
            admin.ok("POST", f"/runs/{run['id']}/resume?wait=30")
            eventually(lambda: sum(span.name.startswith("invoke_workflow") for span in collector.spans) == 2)
            lines = [json.loads(line) for line in server.log.splitlines() if line.startswith("{")]
    spans, model = collector.spans, bundle["models"][0]["model"]
    names = {f"invoke_workflow {run['slug']}": 2, f"chat {model}": 3, "execute_tool refund": 1}
    assert Counter(span.name for span in spans) == names
    assert {span.parent_span_id for span in spans} - {b""} == {s.span_id for s in spans if not s.parent_span_id}
    assert {each.key: each.value.int_value for each in spans[0].attributes}["gen_ai.usage.input_tokens"] == 100
    for content in ("My parcel broke.", "X7", "Refunded.", "Incorrect API key"):
        assert (content in str(spans)) == (traces == "content")
    own = [(line["level"], line.get("status")) for line in lines if line.get("run_id") == run["id"]]
    assert own == [("WARNING", None), ("INFO", "failed"), ("INFO", "succeeded")]


def test_spans_outlast_a_failing_collector_and_a_killed_worker_and_keep_their_ids(tmp_path):
    with Collector() as collector:
        collector.status = 400
        variables = environment(tmp_path, OTEL_EXPORTER_OTLP_ENDPOINT=collector.url, CALLBOARD_TRACES="on")
        with Server("--no-examples", env=variables) as server:
            admin = Client(server.url, server.new_key("admin"))
            admin.run(admin.publish(workflow(node("say", "reply", text="Hello."))))
            eventually(lambda: "collector did not take the spans" in server.log)
            server.child("callboard worker").kill()
            refused, collector.status = len(collector.spans), 200
            eventually(lambda: len(collector.spans) > refused, 90)
    assert len({(span.trace_id, span.span_id) for span in collector.spans}) == 1


def test_a_misspelt_setting_is_refused():
    refused = callboard("key", "list", env=environment(CALLBOARD_TRACES="yes"))
    assert "CALLBOARD_TRACES must be one of: off, on, content." in refused.stderr
