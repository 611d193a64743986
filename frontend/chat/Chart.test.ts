import { expect, test } from "vitest";
import { ticksFor } from "./Chart";

test.each([
  [
    [3, 97],
    [0, 50, 100],
  ],
  [
    [-2, 1.5],
    [-2, -1, 0, 1, 2],
  ],
  [
    [0, 0],
    [0, 0.5],
  ],
])("the axis for %j holds zero and every value", (values, ticks) => expect(ticksFor(values)).toEqual(ticks));
