import { expect, test } from "vitest";
import { drawingOf } from "./drawing";
import { boxOf, framed, overlap } from "./frames";
import { inserted, wiresFor } from "./inserting";
import { withEveryCardPlaced } from "./layout";
import { loopOf } from "./paths";

const kinds = new Map([
  ["end", { schema: {}, ports: [] }],
  ["ask", { schema: {}, ports: ["error", "out", "declined"] }],
]);
const node = (id, kind = "reply", config = {}) => ({ id, kind, config });

function chain(middle, loose = []) {
  const nodes = [node("start", "start"), ...middle, node("end", "end")];
  const edges = nodes.slice(1).map(({ id }, n) => ({ from: nodes[n].id, port: "out", to: id }));
  return { nodes: [...nodes, ...loose], edges };
}

const looseLoop = node("spare", "repeat", { body: chain([]) });
const graph = chain(
  [node("a"), node("loop", "repeat", { body: chain([]) })],
  [node("x", "ask"), node("stop", "end"), looseLoop],
);
const drawing = withEveryCardPlaced(drawingOf(graph), kinds);
const insert = (id, wire) => framed(inserted(drawing, id, wire, kinds), kinds, { pushes: true });
const wiresOf = ({ wires }, id) =>
  wires.filter(({ source, target }) => [source, target].includes(id)).map((each) => each.id);

test("the edge is replaced by two, and the run does not go on by the error port", () => {
  const after = insert("x", "start:out:a");
  expect(wiresOf(after, "x")).toEqual(["start:out:x", "x:out:a"]);
  expect(wiresOf(after, "start")).toEqual(["start:out:x"]);
});

test("a card that is put on an edge of a body joins that body", () =>
  expect(wiresOf(insert("x", "loop/start:out:loop/end"), "loop/x")).toEqual([
    "loop/start:out:loop/x",
    "loop/x:out:loop/end",
  ]));

test.each(["x", "spare"].flatMap((id) => wiresFor(drawing, id, kinds).map((wire) => [id, wire.id])))(
  "%s covers no card on %s",
  (id, wire) => {
    const { cards } = insert(id, wire);
    const added = cards.find(({ selected }) => selected);
    const beside = cards.filter((card) => card !== added && loopOf(card.id) === loopOf(added.id));
    expect(beside.filter((card) => overlap(boxOf(card, kinds), boxOf(added, kinds)))).toEqual([]);
  },
);

test.each([
  ["an end", "stop", "start:out:a"],
  ["a connected card", "a", "loop:out:end"],
  ["a loop, into its own body", "spare", "spare/start:out:spare/end"],
  ["onto an edge that has gone", "x", "a:out:end"],
])("nothing is inserted: %s", (_, id, wire) => expect(inserted(drawing, id, wire, kinds)).toBe(drawing));
