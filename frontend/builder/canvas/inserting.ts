// Putting a node on an edge: the edge then leads to the node, and the node to where the edge led.

import type { XYPosition } from "@xyflow/react";
import {
  type Card,
  connected,
  type Drawing,
  type Kinds,
  movedTo,
  portsOf,
  selecting,
  type Wire,
  without,
} from "./drawing";
import { type Box, boxOf, cardsIn, GAP, shifted } from "./frames";
import { clearPlace } from "./layout";
import { isInside, loopOf } from "./paths";

/** The port by which a run goes on from an inserted node. A start or an end has none, and cannot be inserted. */
export const onwardPort = (data: Card["data"], kinds: Kinds): string | undefined =>
  data.kind === "start" ? undefined : portsOf(data, kinds).find((port) => port !== "error");

/** The edges that a card can be put on. It must have none of its own, and a loop cannot go into its own body. */
export function wiresFor({ cards, wires }: Drawing, id: string, kinds: Kinds): Wire[] {
  const card = cards.find((each) => each.id === id);
  const isConnected = wires.some(({ source, target }) => source === id || target === id);
  return card && !isConnected && onwardPort(card.data, kinds)
    ? wires.filter(({ source }) => !isInside(source, id))
    : [];
}

/** Moves all that lies from the edge's target rightwards, in the same graph, by a distance. */
function withRoomMade(drawing: Drawing, id: string, from: number, distance: number): Drawing {
  const moving = cardsIn(drawing.cards, loopOf(id)).filter((card) => card.id !== id && card.position.x >= from);
  const notes = drawing.notes.map((note) =>
    loopOf(id) || note.position.x < from
      ? note
      : { ...note, position: { ...note.position, x: note.position.x + distance } },
  );
  const offsets = new Map(moving.map((card) => [card.id, { x: distance, y: 0 }]));
  return { ...drawing, notes, cards: shifted(drawing.cards, offsets) };
}

/** A card that was dropped where it fits stays there. Otherwise it goes beside the edge's source, and others make room. */
function placed(drawing: Drawing, card: Card, source: Box, target: Box, kinds: Kinds, wasDropped: boolean): Drawing {
  const box = boxOf(card, kinds);
  const [leftmost, rightmost] = [source.x + source.width + GAP.x, target.x - GAP.x - box.width];
  const goesBack = target.x < source.x + source.width;
  const hasRoom = goesBack || leftmost <= rightmost;
  const roomy = hasRoom ? drawing : withRoomMade(drawing, card.id, target.x, leftmost - rightmost);
  let wanted: XYPosition = { x: leftmost, y: goesBack ? source.y : target.y };
  if (wasDropped && hasRoom) wanted = goesBack ? box : { x: Math.min(Math.max(box.x, leftmost), rightmost), y: box.y };
  const others = cardsIn(roomy.cards, loopOf(card.id)).filter(({ id }) => id !== card.id);
  const { x, y } = clearPlace(others, wanted, kinds, box);
  return { ...roomy, cards: shifted(roomy.cards, new Map([[card.id, { x: x - box.x, y: y - box.y }]])) };
}

/** The card joins the edge's graph, if that is another, and is selected. Nothing changes if it cannot be put there. */
export function inserted(drawing: Drawing, cardId: string, wireId: string, kinds: Kinds, wasDropped = false): Drawing {
  const wire = wiresFor(drawing, cardId, kinds).find(({ id }) => id === wireId);
  if (!wire) return drawing;
  const loop = loopOf(wire.source);
  const [moved, [id = cardId]] = loop === loopOf(cardId) ? [drawing, []] : movedTo(drawing, [cardId], loop);
  const [card, source, target] = [id, wire.source, wire.target].map((each) =>
    moved.cards.find((one) => one.id === each),
  );
  const port = card && onwardPort(card.data, kinds);
  if (!port || !source || !target) return drawing;
  const laid = placed(without(moved, [wireId]), card, boxOf(source, kinds), boxOf(target, kinds), kinds, wasDropped);
  const led = connected(laid, { node: source.id, port: wire.data.port }, id);
  return selecting(connected(led, { node: id, port }, target.id), [id]);
}
