"""Running a spreadsheet, as the builder's page does it."""

import csv
import io
import json

from tests.support.bundles import find_order, node, parameters, refund, workflow
from tests.support.processes import eventually


def shop(backend, *more, confirm=False, **fields):
    bundle = workflow(
        node("pay", "tool", tool="refund", arguments={"order": "{{ inputs.order }}", "amount": "{{ inputs.amount }}"}),
        *more,
        node("done", "end", output={"paid": "{{ inputs.order }}"}),
        tools=[refund(backend, confirm=confirm), find_order(backend)],
        **fields,
    )
    inputs = parameters(order={"type": "string"}, amount={"type": "number"})
    bundle["workflows"][0]["nodes"][0]["config"]["inputs"] = inputs
    return bundle


def send(person, path, content, choices, **query):
    return person.http.post(path, content=content, params={"choices": json.dumps({"mode": "live"} | choices), **query})


def preview(person, slug, content, **choices):
    response = send(person, f"/workflows/{slug}/sheets/preview", content, choices)
    assert response.is_success, response.text
    return response.json()


def try_to_start(person, slug, content, ticket=None, file_name="rows.csv", **choices):
    ticket = ticket or preview(person, slug, content, **choices)["ticket"]
    return send(person, f"/workflows/{slug}/sheets", content, choices, ticket=ticket, file_name=file_name)


def start(person, slug, content, **choices):
    response = try_to_start(person, slug, content, **choices)
    assert response.is_success, response.text
    return response.json()


def once(person, sheet_id, holds):
    return eventually(lambda: holds(sheet := person.ok("GET", f"/sheets/{sheet_id}")) and sheet)


def finished(person, sheet_id):
    return once(person, sheet_id, lambda sheet: sheet["state"] == "finished")


def results(person, sheet_id):
    text = person.ask("GET", f"/sheets/{sheet_id}/results").content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))
