import dagre from "@dagrejs/dagre";
import type { XYPosition } from "@xyflow/react";
import { type Card, type Drawing, type Kinds, portsOf, type Wire } from "./drawing";
import {
  around,
  type Box,
  boxesIn,
  boxOf,
  boxOfNote,
  cardsIn,
  frameAround,
  framed,
  GAP,
  isPlaced,
  LEAST_HEIGHT,
  loopsIn,
  overlap,
  shifted,
  type Size,
  WIDTH,
  withFrame,
} from "./frames";
import { hangingHeight } from "./hanging";
import type { Note } from "./notes";
import { loopOf } from "./paths";

/** dagre lines boxes up by their middles, but wires meet a frame at its head, and a card above its tools. */
const roomAbove = ({ frame, data }: Card) => (frame ? frame.height - LEAST_HEIGHT : hangingHeight(data));

/** How far each card of one graph has to move: from left to right, with a node's successors in the order of its ports. */
function offsetsFor(cards: Card[], wires: Wire[], kinds: Kinds): Map<string, XYPosition> {
  const graph = new dagre.graphlib.Graph().setGraph({ rankdir: "LR", ranksep: GAP.x, nodesep: GAP.y });
  const ports = new Map(cards.map((card) => [card.id, portsOf(card.data, kinds)]));
  const rank = ({ source, data }: Wire) => ports.get(source)?.indexOf(data.port) ?? 0;
  // dagre keeps nodes in a plain object, where an id such as `constructor` would be taken.
  for (const card of cards) {
    const { width, height } = boxOf(card, kinds);
    graph.setNode(`:${card.id}`, { width, height: height + roomAbove(card) });
  }
  for (const each of wires.filter(({ source }) => ports.has(source)).toSorted((one, other) => rank(one) - rank(other)))
    graph.setEdge(`:${each.source}`, `:${each.target}`, {});
  dagre.layout(graph, { disableOptimalOrderHeuristic: true });
  return new Map(
    cards.map((card) => {
      const [{ id, position }, { x, y, width, height }] = [card, graph.node(`:${card.id}`)];
      return [id, { x: x - width / 2 - position.x, y: y - height / 2 + roomAbove(card) - position.y }];
    }),
  );
}

/** Each body is laid out first, and its frame then takes its place as one large card. */
export function laidOut(drawing: Drawing, kinds: Kinds): Drawing {
  let cards = drawing.cards.map((card): Card => ({ ...card, position: { x: 0, y: 0 } }));
  for (const loop of [...loopsIn(cards).map(({ id }) => id), ""]) {
    if (!cardsIn(cards, loop).length) continue;
    cards = shifted(cards, offsetsFor(cardsIn(cards, loop), drawing.wires, kinds));
    const frame = frameAround(cardsIn(cards, loop), kinds);
    cards = cards.map((card) => (card.id === loop ? withFrame(card, frame) : card));
  }
  const boxes = boxesIn({ ...drawing, cards, notes: [] }, kinds);
  const isInTheWay = (note: Note) => !isPlaced(note) || boxes.some((box) => overlap(box, boxOfNote(note)));
  return withNotesAbove({ ...drawing, cards }, isInTheWay, kinds);
}

/** Puts some of the notes in a row above all the rest. */
function withNotesAbove(drawing: Drawing, moves: (note: Note) => boolean, kinds: Kinds): Drawing {
  const staying = boxesIn({ ...drawing, notes: drawing.notes.filter((note) => !moves(note)) }, kinds);
  const corner = staying.length ? around(staying) : { x: 0, y: 0 };
  let { x } = corner;
  const notes = drawing.notes.map((note) => {
    if (!moves(note)) return note;
    const position = { x, y: corner.y - GAP.y - note.height };
    x += note.width + GAP.x;
    return { ...note, position };
  });
  return { ...drawing, notes };
}

export const sizeOf = ({ cards, notes }: Drawing, kinds: Kinds): Size =>
  around([...cards.map((card) => boxOf(card, kinds)), ...notes.map(boxOfNote)]);

/** The first place at or below this one where something new covers none of these cards. */
export function clearPlace(
  cards: Card[],
  wanted: XYPosition,
  kinds: Kinds,
  size: Size = { width: WIDTH, height: 100 },
): XYPosition {
  return clearOf(
    cards.map((card) => boxOf(card, kinds)),
    wanted,
    size,
  );
}

export function clearOf(boxes: Box[], wanted: XYPosition, size: Size): XYPosition {
  let { y } = wanted;
  const column = boxes
    .filter((box) => box.x + box.width > wanted.x && box.x < wanted.x + size.width)
    .toSorted((a, b) => a.y - b.y);
  for (const box of column) {
    const bottom = box.y + box.height + GAP.y;
    if (y < bottom && y + size.height > box.y) y = bottom;
  }
  return { x: wanted.x, y };
}

/** Places the nodes and notes that have no position, and moves no other. */
export function withEveryCardPlaced(drawing: Drawing, kinds: Kinds): Drawing {
  const placed = { ...withNodesPlaced({ ...drawing, notes: [] }, kinds), notes: drawing.notes };
  return withNotesAbove(placed, (note) => !isPlaced(note), kinds);
}

function withNodesPlaced(drawing: Drawing, kinds: Kinds): Drawing {
  if (drawing.cards.every(isPlaced)) return framed(drawing, kinds);
  const ideal = laidOut(drawing, kinds);
  if (!drawing.cards.some(isPlaced)) return ideal;
  const cards = [...framed(drawing, kinds).cards];
  ideal.cards.forEach((card, index) => {
    if (isPlaced(cards[index] ?? card)) return;
    // A loop comes before its body, so it has its place by now.
    const loop = cards.findIndex(({ id }) => id === loopOf(card.id));
    const [is, ideally] = [cards[loop]?.position ?? card.position, ideal.cards[loop]?.position ?? card.position];
    const wanted = { x: card.position.x + is.x - ideally.x, y: card.position.y + is.y - ideally.y };
    cards[index] = { ...card, position: clearPlace(cardsIn(cards, loopOf(card.id)), wanted, kinds, card.frame) };
  });
  return framed({ ...drawing, cards }, kinds);
}
