import { expect, test } from "vitest";
import { matching, wordsOf } from "./matching";

const item = (name: string, rest = "") => ({ name, words: wordsOf([name], [rest]) });
const GROUPS = [
  { title: "Workflows", items: [item("Café orders"), item("退款助手"), item("Help", "refund policy")] },
  { title: "Tools", items: [item("get_order"), item("refund_order"), item("refund")] },
];
const found = (search: string) => matching(GROUPS, search).flatMap(({ items }) => items.map(({ name }) => name));

test("a whole name comes before its start, and that before other words", () =>
  expect(found("refund")).toEqual(["refund", "refund_order", "Help"]));

test("every word must be there, in any order", () => expect(found("order get")).toEqual(["get_order"]));

test.each([
  ["CAFE", "Café orders"],
  ["ｇｅｔ＿ｏｒｄｅｒ", "get_order"],
  ["助手", "退款助手"],
])("%s finds %s", (search, name) => expect(found(search)).toEqual([name]));

test("what is typed is never a pattern", () => expect(found("(.*")).toEqual([]));
