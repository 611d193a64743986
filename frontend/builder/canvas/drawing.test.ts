import { expect, test } from "vitest";
import { canConnect, configured, drawingOf, graphOf, pasted, renamed, selecting, selection, without } from "./drawing";
import { laidOut, withEveryCardPlaced } from "./layout";

const kinds = new Map([
  [
    "branch",
    { ports: ["else"], schema: { properties: { cases: { items: { properties: { port: { "x-widget": "port" } } } } } } },
  ],
]);
const node = (id, kind, config = {}) => ({ id, kind, config });
const cases = (...ports) => ({ cases: ports.map((port) => ({ port })) });
const edges = (drawing) => graphOf(drawing).edges.map(({ from, port, to }) => `${from}.${port}>${to}`);

const drawing = laidOut(
  drawingOf({
    nodes: [
      node("start", "start"),
      node("route", "branch", cases("a", "b")),
      node("x", "reply"),
      node("y", "reply", { text: "x {{ x.text | x ~ 'x' ~ xx ~ y.x }}" }),
    ],
    edges: [
      ["start", "out", "route"],
      ["route", "a", "x"],
      ["route", "b", "y"],
      ["x", "out", "y"],
    ].map(([from, port, to]) => ({ from, port, to })),
  }),
  kinds,
);

test.each([
  [
    ["c", "b"],
    ["route.c>x", "route.b>y"],
  ],
  [
    ["b", "a"],
    ["route.a>x", "route.b>y"],
  ],
  [["b"], ["route.b>y"]],
])("wires follow their ports when the cases become %j", (ports, wires) => {
  expect(
    edges(configured(drawing, "route", cases(...ports), kinds)).filter((edge) => edge.startsWith("route")),
  ).toEqual(wires);
});

test("a new name reaches wires and references, and no other text", () => {
  const after = renamed(drawing, new Map([["x", "first"]]));
  expect(after.cards[3].data.config.text).toBe("x {{ first.text | x ~ 'x' ~ xx ~ y.x }}");
  expect(edges(after)).toContain("first.out>y");
});

test("a pasted piece refers to its own nodes, and leaves the start behind", () => {
  const after = pasted(drawing, selection(selecting(drawing, ["start", "x", "y"])), { x: 0, y: 0 });
  expect(after.cards.filter((card) => card.selected).map((card) => card.id)).toEqual(["x_2", "y_2"]);
  expect(edges(after).at(-1)).toBe("x_2.out>y_2");
  expect([3, 5].map((index) => after.cards[index].data.config.text.slice(0, 10))).toEqual(["x {{ x.tex", "x {{ x_2.t"]);
});

test("no wire makes a cycle or enters the start, which cannot be removed", () => {
  expect(
    [
      ["y", "route"],
      ["x", "x"],
      ["x", "start"],
      ["start", "y"],
    ].map((ends) => canConnect(drawing, ...ends)),
  ).toEqual([false, false, false, true]);
  expect(edges(without(drawing, ["start", "x"]))).toEqual(["start.out>route", "route.b>y"]);
});

test("a faulty import can still be drawn, and placed nodes stay where they are", () => {
  const nodes = [{ ...node("constructor", "reply"), position: { x: 0, y: 0 } }, node("constructor", "reply")];
  const { cards, wires } = withEveryCardPlaced(
    drawingOf({ nodes, edges: [{ from: "constructor", port: "out", to: "gone" }] }),
    kinds,
  );
  expect([cards.map(({ id }) => id), wires, cards[0].position]).toEqual([
    ["constructor", "constructor_2"],
    [],
    { x: 0, y: 0 },
  ]);
  expect(cards[1].position.y).toBeGreaterThan(60);
});

test("a note is placed above the nodes if it has no place, and moved by tidying only if it is in the way", () => {
  const note = (position) => ({ text: "", width: 100, height: 50, position });
  const notes = [note(), note({ x: 10, y: 10 }), note({ x: 0, y: 900 })];
  const placed = withEveryCardPlaced(drawingOf({ ...graphOf(drawing), notes }), kinds);
  const heights = (of) => graphOf(of).notes.map(({ position }) => position.y);
  expect(heights(placed)).toEqual([-114, 10, 900]);
  const onTheStart = {
    ...placed,
    notes: placed.notes.with(1, { ...placed.notes[1], position: placed.cards[0].position }),
  };
  expect(heights(laidOut(onTheStart, kinds))).toEqual([-114, -228, 900]);
});
