// Where cards are, and the frames that loops draw around theirs. Every position is on the canvas, even in a loop.

import type { XYPosition } from "@xyflow/react";
import type { CSSProperties } from "react";
import { type Card, type Drawing, type Kinds, portsOf } from "./drawing";
import { hangingHeight } from "./hanging";
import type { Note } from "./notes";
import { isInside, loopOf, loopsAround } from "./paths";

export const WIDTH = 208;
export const LEAST_HEIGHT = 62;
export const GAP = { x: 56, y: 64 }; // with room below a card for a problem
// From a frame's edges to its cards. Its head is at the top, and the names of its ports are on the right.
export const INSET = { left: 24, top: 92, right: 72, bottom: 24 };
// The triggers before the start node: the room that they take with their lines, the height of each, and how many are drawn.
export const TRIGGERS = { width: 208, height: 56, most: 4 };

export interface Size {
  width: number;
  height: number;
}
export type Box = XYPosition & Size;

export const isPlaced = ({ position }: Card | Note): boolean => !Number.isNaN(position.x);

/** Until a card has been drawn, its height is worked out from what it will show. */
function heightOf({ data, measured }: Card, kinds: Kinds): number {
  const ports = () => portsOf(data, kinds).filter((port) => port !== "out");
  return measured?.height ?? LEAST_HEIGHT + 24 * ports().length + hangingHeight(data);
}

export const boxOf = (card: Card, kinds: Kinds): Box => ({
  ...card.position,
  ...(card.frame ?? { width: WIDTH, height: heightOf(card, kinds) }),
});

export const boxOfNote = ({ position, width, height }: Note): Box => ({ ...position, width, height });

function boxesOfTriggers({ cards, settings }: Drawing): Box[] {
  const height = Math.min(settings.triggers?.length ?? 0, TRIGGERS.most) * TRIGGERS.height;
  const start = height && cards.find(({ id, data }) => data.kind === "start" && !loopOf(id))?.position;
  if (!start) return [];
  return [{ x: start.x - TRIGGERS.width, y: start.y + (LEAST_HEIGHT - height) / 2, width: TRIGGERS.width, height }];
}

/** Of all that is drawn. */
export const boxesIn = (drawing: Drawing, kinds: Kinds): Box[] => [
  ...drawing.cards.map((card) => boxOf(card, kinds)),
  ...drawing.notes.map(boxOfNote),
  ...boxesOfTriggers(drawing),
];

export const selectedBoxes = ({ cards, notes }: Drawing, kinds: Kinds): Box[] => [
  ...cards.filter(({ selected }) => selected).map((card) => boxOf(card, kinds)),
  ...notes.filter(({ selected }) => selected).map(boxOfNote),
];

export function around(boxes: Box[]): Box {
  const [x, y] = [Math.min(...boxes.map((box) => box.x)), Math.min(...boxes.map((box) => box.y))];
  const [right, bottom] = [boxes.map((box) => box.x + box.width), boxes.map((box) => box.y + box.height)];
  return { x, y, width: Math.max(...right) - x, height: Math.max(...bottom) - y };
}

export const overlap = (one: Box, other: Box, margin = 0): boolean =>
  one.x < other.x + other.width + margin &&
  other.x < one.x + one.width + margin &&
  one.y < other.y + other.height + margin &&
  other.y < one.y + one.height + margin;

export const cardsIn = (cards: Card[], loop: string): Card[] => cards.filter(({ id }) => loopOf(id) === loop);

/** The innermost first, so that each loop comes before those around it. */
export const loopsIn = (cards: Card[]): Card[] =>
  cards.filter(({ data }) => data.hasBody).toSorted((a, b) => loopsAround(b.id).length - loopsAround(a.id).length);

/** The innermost loop whose frame holds this point, of those that `may` be chosen. */
export function loopAt({ cards }: Drawing, point: XYPosition, may: (id: string) => boolean = () => true): string {
  const holds = ({ position, frame }: Card) =>
    frame && overlap({ ...position, ...frame }, { ...point, width: 0, height: 0 });
  return loopsIn(cards).find((loop) => may(loop.id) && holds(loop))?.id ?? "";
}

/** Moves cards by their offsets. A card that has none goes with the loop around it. */
export function shifted(cards: Card[], offsets: Map<string, XYPosition>): Card[] {
  return cards.map((card) => {
    const by = offsets.get([card.id, ...loopsAround(card.id)].find((id) => offsets.has(id)) ?? "");
    return by ? { ...card, position: { x: card.position.x + by.x, y: card.position.y + by.y } } : card;
  });
}

/** After React Flow has moved some cards, takes the bodies of the loops among them along. */
export function withBodiesCarried(before: Card[], after: Card[]): Card[] {
  const offsets = new Map<string, XYPosition>();
  const unmoved = after.map((card, index) => {
    const { position } = before[index] ?? card;
    const by = { x: card.position.x - position.x, y: card.position.y - position.y };
    if (!by.x && !by.y) return card;
    offsets.set(card.id, by);
    return { ...card, position };
  });
  return shifted(unmoved, offsets);
}

export function withFrame(loop: Card, { x, y, width, height }: Box): Card {
  const style = { "--frame-height": `${height}px` } as CSSProperties;
  return { ...loop, position: { x, y }, frame: { width, height }, width, style };
}

export function frameAround(inside: Card[], kinds: Kinds): Box {
  const { x, y, width, height } = around(inside.map((card) => boxOf(card, kinds)));
  const [across, down] = [INSET.left + INSET.right, INSET.top + INSET.bottom];
  return { x: x - INSET.left, y: y - INSET.top, width: width + across, height: height + down };
}

/**
 * Fits each frame to its cards. One that has grown into its neighbours can push them aside.
 * Frames keep still during a drag, or no card could be dragged out of one.
 */
export function framed(drawing: Drawing, kinds: Kinds, { pushes = false } = {}): Drawing {
  let { cards } = drawing;
  if (cards.some((card) => card.dragging)) return drawing;
  for (const loop of loopsIn(cards)) {
    const [card = loop, inside] = [cards.find(({ id }) => id === loop.id), cardsIn(cards, loop.id).filter(isPlaced)];
    const was = boxOf(card, kinds);
    const box = inside.length
      ? frameAround(inside, kinds)
      : { ...was, ...(card.frame ?? { width: 2 * WIDTH, height: 160 }) };
    if (
      card.frame &&
      (["x", "y", "width", "height"] as const).every((side) => !(Math.abs(box[side] - was[side]) > 0.01))
    )
      continue;
    cards = cards.map((each) => (each === card ? withFrame(card, box) : each));
    if (pushes && card.frame) cards = shifted(cards, roomFor(cards, card.id, was, box, kinds));
  }
  return cards === drawing.cards ? drawing : { ...drawing, cards };
}

/** On each side where a frame has grown into a neighbour, all that lies beyond that side moves as far as it did. */
function roomFor(cards: Card[], loop: string, was: Box, now: Box, kinds: Kinds): Map<string, XYPosition> {
  const neighbours = cardsIn(cards, loopOf(loop)).filter(({ id }) => id !== loop && !isInside(id, loop));
  const offsets = new Map<string, XYPosition>();
  for (const [axis, length] of [
    ["x", "width"],
    ["y", "height"],
  ] as const) {
    const end = (box: Box) => box[axis] + box[length];
    const sides: [number, (box: Box) => boolean][] = [
      [Math.max(end(now) - end(was), 0), (box) => box[axis] >= end(was)],
      [Math.min(now[axis] - was[axis], 0), (box) => end(box) <= was[axis]],
    ];
    for (const [grown, isBeyond] of sides) {
      const beyond = neighbours.filter((card) => grown && !offsets.has(card.id) && isBeyond(boxOf(card, kinds)));
      if (beyond.some((card) => overlap(boxOf(card, kinds), now, GAP.x / 2)))
        for (const { id } of beyond) offsets.set(id, { x: 0, y: 0, [axis]: grown });
    }
  }
  return offsets;
}
