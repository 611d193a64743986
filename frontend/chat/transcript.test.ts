import { expect, test } from "vitest";
import { answerOf, apply, joined, type Run, type RunEvent } from "./transcript";

const queued: Run = { id: "r", number: 1, message: "Hi", status: "queued", items: [] };
const after = (...events: RunEvent[]) => events.reduce(apply, queued);
const shown = (run: Run) => run.items.map((item) => ("state" in item ? item.state : item.text));
const delta = (message_id: string, text: string): RunEvent => ({ type: "text.delta", message_id, text });
const ask = (id: string): RunEvent => ({ type: "approval.requested", id, title: "Refund", fields: [] });

test("messages from parallel branches stay apart, and a reset drops only its own", () => {
  const events = [delta("a", "One"), delta("b", "Un"), delta("a", " two"), delta("b", " deux")];
  expect(shown(after(...events))).toEqual(["One two", "Un deux"]);
  expect(shown(after(...events, { type: "text.reset", message_id: "a" }))).toEqual(["Un deux"]);
});

test("a message that joins is drawn and copied as part of the one before it", () => {
  const run = after(
    delta("a", "**On"),
    { type: "text.delta", message_id: "b", text: "e**", joins: true },
    delta("c", "Two"),
  );
  expect(shown({ ...run, items: joined(run.items) })).toEqual(["**One**", "Two"]);
  expect(answerOf(run)).toBe("**One**\n\nTwo");
});

test("a snapshot replaces whatever was shown", () => {
  const snapshot: RunEvent = { type: "run.snapshot", items: [{ kind: "message", id: "a", text: "One two" }] };
  expect(shown(after(delta("lost", "?"), delta("a", "One"), snapshot, delta("a", "!")))).toEqual(["One two!"]);
});

test("a waiting run keeps open only the approvals that it waits for", () => {
  const run = after(ask("a"), ask("b"), { type: "run.waiting", pending: [{ id: "b" }] });
  expect([run.status, ...shown(run)]).toEqual(["waiting", "dropped", "open"]);
});

test("nothing is left spinning or asking when a run ends", () => {
  const run = after(
    { type: "tool.started", call_id: "c", label: "Querying…" },
    ask("a"),
    { type: "notice", text: "Downloading…", progress: 0.5 },
    { type: "run.finished", status: "cancelled" },
  );
  expect([run.status, ...shown(run)]).toEqual(["cancelled", "stopped", "dropped"]);
});
