import dagre from "@dagrejs/dagre";
import type { XYPosition } from "@xyflow/react";
import { type Card, type Drawing, type Kinds, portsOf } from "./drawing";

export const WIDTH = 208;
export const GAP = { x: 56, y: 64 }; // with room below a card for a problem

const heightOf = (card: Card, kinds: Kinds): number =>
  card.measured?.height ?? 68 + 24 * portsOf(card.data, kinds).filter((port) => port !== "out").length;

/** From left to right, with a node's successors in the order of its ports. */
export function laidOut(drawing: Drawing, kinds: Kinds): Drawing {
  const graph = new dagre.graphlib.Graph().setGraph({ rankdir: "LR", ranksep: GAP.x, nodesep: GAP.y });
  const ports = new Map(drawing.cards.map((card) => [card.id, portsOf(card.data, kinds)]));
  const rank = ({ source, data }: Drawing["wires"][number]) => ports.get(source)?.indexOf(data.port) ?? 0;
  // dagre keeps nodes in a plain object, where an id such as `constructor` would be taken.
  for (const card of drawing.cards) graph.setNode(`:${card.id}`, { width: WIDTH, height: heightOf(card, kinds) });
  for (const each of drawing.wires.toSorted((one, other) => rank(one) - rank(other)))
    graph.setEdge(`:${each.source}`, `:${each.target}`, {});
  dagre.layout(graph, { disableOptimalOrderHeuristic: true });
  const cards = drawing.cards.map((card) => {
    const { x, y, height } = graph.node(`:${card.id}`);
    return { ...card, position: { x: x - WIDTH / 2, y: y - height / 2 } };
  });
  return { ...drawing, cards };
}

export function sizeOf({ cards }: Drawing, kinds: Kinds): { width: number; height: number } {
  const [lefts, tops] = [cards.map(({ position }) => position.x), cards.map(({ position }) => position.y)];
  const bottom = Math.max(...cards.map((card) => card.position.y + heightOf(card, kinds)));
  return { width: Math.max(...lefts) + WIDTH - Math.min(...lefts), height: bottom - Math.min(...tops) };
}

/** The first place at or below this one where something new covers no card. */
export function clearPlace(
  { cards }: Drawing,
  wanted: XYPosition,
  kinds: Kinds,
  size = { width: WIDTH, height: 100 },
): XYPosition {
  let { y } = wanted;
  const column = cards
    .filter(({ position }) => position.x + WIDTH > wanted.x && position.x < wanted.x + size.width)
    .toSorted((a, b) => a.position.y - b.position.y);
  for (const card of column) {
    const bottom = card.position.y + heightOf(card, kinds) + GAP.y;
    if (y < bottom && y + size.height > card.position.y) y = bottom;
  }
  return { x: wanted.x, y };
}

/** Places the nodes that have no position, and moves no other. */
export function withEveryCardPlaced(drawing: Drawing, kinds: Kinds): Drawing {
  const isPlaced = (card: Card) => !Number.isNaN(card.position.x);
  if (drawing.cards.every(isPlaced)) return drawing;
  const ideal = laidOut(drawing, kinds);
  if (!drawing.cards.some(isPlaced)) return ideal;
  const cards = [...drawing.cards];
  ideal.cards.forEach((card, index) => {
    if (!isPlaced(cards[index] ?? card))
      cards[index] = { ...card, position: clearPlace({ ...drawing, cards }, card.position, kinds) };
  });
  return { ...drawing, cards };
}
