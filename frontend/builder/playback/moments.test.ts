import { expect, test } from "vitest";
import { wire } from "../canvas/drawing";
import { lightsAt, momentOfNode, momentsOf, roundFrom } from "./moments";

const step = (at, fields = {}) => ({
  kind: "tool",
  tool: "t",
  started_at: new Date(at * 1000).toISOString(),
  seconds: 1,
  ...fields,
});
const row = (id, steps = [], fields = {}) => ({
  id,
  steps,
  rounds: [],
  port: "out",
  seconds: 1,
  tokens: null,
  ...fields,
});
const round = (index, ...nodes) => ({ index, nodes, steps: [] });
const wires = (...pairs) => pairs.map(([from, to]) => wire(from, "out", to));
const states = (lights) => Object.fromEntries([...lights].map(([path, { state }]) => [path, state]));

test("parallel branches interleave, and a node without steps comes after all that lead to it", () => {
  const nodes = [row("start"), row("a", [step(1), step(5)]), row("b", [step(3)]), row("join")];
  const moments = momentsOf({ nodes }, wires(["start", "a"], ["start", "b"], ["a", "join"], ["b", "join"]));
  expect(moments.map(({ path }) => path)).toEqual(["start", "a", "b", "a", "a", "join"]);
  expect(states(lightsAt(moments, 2, "succeeded"))).toEqual({ start: "done", a: "running", b: "done" });
  expect([momentOfNode(moments, 1, "a"), momentOfNode(moments, 5, "a"), momentOfNode(moments, 0, "x")]).toEqual([
    3, 1, -1,
  ]);
});

test("rounds that ran side by side are shown one after the other, each on a dark body", () => {
  const rounds = [0, 1].map((n) =>
    round(n, row("start"), row("call", [step(5 - n, { error: n ? "No." : null })], { port: n ? "error" : "out" })),
  );
  const moments = momentsOf({ nodes: [row("loop", [], { rounds })] }, wires(["loop/start", "loop/call"]));
  expect(moments.map(({ path }) => path)).toEqual(["loop/start", "loop/call", "loop/start", "loop/call", "loop"]);
  expect([roundFrom(moments, 0, 1), roundFrom(moments, 2, 1), roundFrom(moments, 3, -1)]).toEqual([2, undefined, 2]);
  expect(states(lightsAt(moments, 2, "succeeded"))).toEqual({ loop: "running", "loop/start": "done" });
  expect(states(lightsAt(moments, 4, "succeeded"))).toEqual({
    loop: "done",
    "loop/start": "done",
    "loop/call": "failed",
  });
});

test.each([
  ["waiting", "waiting"],
  ["cancelled", "stopped"],
])("a node that a %s run has not finished is %s", (status, state) => {
  const nodes = [row("pay", [step(1, { kind: "approval", seconds: null })], { port: null })];
  const light = lightsAt(momentsOf({ nodes }, []), 0, status).get("pay");
  expect([light.state, light.tools.get("t")]).toEqual([state, state]);
});
