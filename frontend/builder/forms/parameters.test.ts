import { expect, test } from "vitest";
import { hiddenKeywords, renamed, without, withProperty, withRequired, withType } from "./parameters";

const code = { type: "string", pattern: "^A", enum: ["A1"], maxLength: 5, "x-own": 1, description: "A code" };
const schema = {
  type: "object",
  $defs: { a: {} },
  properties: { code, other: { $ref: "#/$defs/a" } },
  required: ["code"],
  additionalProperties: false,
};

test("an edit and its reverse leave the schema as it was, in its order", () => {
  const text = JSON.stringify(schema);
  expect(JSON.stringify(renamed(renamed(schema, "code", "id"), "id", "code"))).toBe(text);
  expect(JSON.stringify(withRequired(withRequired(schema, "other", true), "other", false))).toBe(text);
  expect(JSON.stringify(without(withProperty(schema, "more", {}), "more"))).toBe(text);
});

test("a new type drops only the old type's own controls", () => {
  expect(withType(code, "integer")).toEqual({ type: "integer", pattern: "^A", "x-own": 1, description: "A code" });
  expect(withType({ type: "integer", enum: [1], minimum: 0 }, "number")).toEqual({
    type: "number",
    enum: [1],
    minimum: 0,
  });
});

test("what the form cannot show is named", () => {
  expect([code, { type: ["string", "null"] }].map(hiddenKeywords)).toEqual([["pattern", "x-own"], ["type"]]);
});
