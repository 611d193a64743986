import { expect, test } from "vitest";
import { endingOf } from "./ending";
import { standingOf, withStaffsRuns } from "./staff";
import type { LoneMessage, Run } from "./transcript";

const run = (number: number): Run => ({ id: `run-${number}`, number, message: "", status: "cancelled", items: [] });
const lone = (turn: number, fields: Partial<LoneMessage>): LoneMessage => ({
  id: "1",
  author: "staff",
  place: [turn, 1],
  parts: [],
  ...fields,
});
const asked = lone(2, { handover: "began", asked_in: "run-2" });

test("a request for a person can be taken back only until staff write", () => {
  expect(standingOf([])).toEqual({ isWithStaff: false });
  expect(standingOf([asked])).toEqual({ isWithStaff: true, askedIn: "run-2" });
  expect(standingOf([asked, lone(2, { name: "Ann" })])).toEqual({ isWithStaff: true });
  expect(standingOf([asked, lone(2, { handover: "timeout" })])).toEqual({ isWithStaff: false });
});

test("only the runs of staff's time are not called stopped", () => {
  const runs = withStaffsRuns([1, 2, 3, 4].map(run), [asked, lone(3, { handover: "handed_back" })]);
  expect(runs.map(endingOf)).toEqual(["Stopped", "", "", "Stopped"]);
});
