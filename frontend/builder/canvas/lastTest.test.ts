import { expect, test } from "vitest";
import { pathsUnder, scopeAt, valueAt } from "./lastTest";

const row = (id, output, more = {}) => ({ id, kind: "tool", output, rounds: [], ...more });
const round = (index, said) => ({ index, result: said, nodes: [row("say", { text: said })] });
const trace = {
  message: "Hi",
  nodes: [
    row("find", { result: { orders: [{ id: "A" }, { id: "B" }] } }),
    row("beside", { result: 1 }),
    row("keep", { values: { size: 0 } }, { kind: "set" }),
    row("all", { results: [] }, { rounds: [round(0, "one"), round(1, "two")] }),
  ],
};
const cards = [{ id: "all", data: { config: { items: "{{ find.result.orders }}" } } }];
const scope = scopeAt("all/next", trace, cards, ["all/say", "keep", "find"]);

test.each([
  ["find.result.orders[0].id", "A"],
  ["vars.size", 0],
  ["item.id", "B"],
  ["previous", "one"],
  ["say.text", "two"],
  ["beside.result", undefined],
  ["message.length", undefined],
  ["find.constructor", undefined],
])("in the last round, %s is %s", (path, value) => expect(valueAt(scope, path)).toBe(value));

test("only fields that a template can name with a dot are offered, and not too many", () => {
  expect(pathsUnder("a", { b: { 名字: 1, "x-y": 2 }, c: [{ d: 3 }] })).toEqual(["a.b", "a.c", "a.b.名字"]);
  expect(pathsUnder("a", Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`f${n}`, n])))).toHaveLength(100);
});
