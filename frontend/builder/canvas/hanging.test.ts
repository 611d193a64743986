import { expect, test } from "vitest";
import { hangingHeight, rowsFor, toolsOf } from "./hanging";

const names = Array.from({ length: 400 }, (_, n) => `t${n}`);
const tools = new Map(names.map((name) => [name, { effect: "read", approver_for_models: null }]));
tools.set("t398", { effect: "write", approver_for_models: "staff" });
tools.set("t399", { effect: "write", approver_for_models: null });

test("of 400 tools, a missing one and the writes get a row, and so do the latest that were called", () => {
  expect(rowsFor([...names, "gone"], tools, []).shown).toEqual(["gone", "t399", "t398", "t0", "t1"]);
  const { shown, rest } = rowsFor(names, tools, ["t10", "t11", "t12", "t13", "t14", "t15", "not_its_own"]);
  expect([shown, rest.length]).toEqual([["t11", "t12", "t13", "t14", "t15"], 395]);
  expect(hangingHeight({ kind: "llm", config: { tools: names } })).toBe(180);
});

test("knowledge and built-in tools hang too, each once", () => {
  const config = { tools: ["a", "help"], passages_from: "help", hand_over: true };
  expect(toolsOf({ kind: "llm", config })).toEqual(["help", "a", "hand_over"]);
});
