// Finds the edge that a dragged card or palette entry is over, lights it up, and inserts on the drop.

import { useReactFlow } from "@xyflow/react";
import type { DragEvent } from "react";
import { create } from "zustand";
import type { Card, Wire } from "./drawing";
import { type Editor, useEditor } from "./editor";
import { type Entry, useAddEntry } from "./entries";
import { type Box, LEAST_HEIGHT, overlap, WIDTH, withBodiesCarried } from "./frames";
import { inserted, onwardPort, wiresFor } from "./inserting";

const REACH = 28; // screen pixels around the pointer
const SAMPLE_EVERY = 12;

/** A browser hides a drag's data until the drop, but an edge has to light up before that. */
export const usePaletteDrag = create<{ entry?: Entry }>(() => ({}));

/** Of the edges whose line crosses the box, the nearest to its middle. */
function wireAcross(box: Box, wires: Wire[]): string | undefined {
  const ids = new Set(wires.map(({ id }) => id));
  let nearest: { id?: string; distance: number } = { distance: Infinity };
  for (const line of ids.size ? document.querySelectorAll<SVGPathElement>(".react-flow__edge-path") : []) {
    const id = line.closest<SVGElement>(".react-flow__edge")?.dataset.id ?? "";
    if (!ids.has(id) || !overlap(line.getBBox(), box)) continue;
    const length = line.getTotalLength();
    for (let along = 0; along < length; along += Math.max(SAMPLE_EVERY, length / 200)) {
      const { x, y } = line.getPointAtLength(along);
      const distance = Math.hypot(x - box.x - box.width / 2, y - box.y - box.height / 2);
      if (distance < nearest.distance && overlap({ x, y, width: 0, height: 0 }, box)) nearest = { id, distance };
    }
  }
  return nearest.id;
}

function light(editor: Editor, receivingWire: string | undefined): void {
  if (editor.state.receivingWire !== receivingWire) editor.set({ receivingWire });
}

/** Takes the cards as React Flow has moved them. Returns true if that ended a drag by inserting the card. */
export function followDrag(editor: Editor, cards: Card[]): boolean {
  const { drawing, receivingWire } = editor.state;
  const [held, ...others] = cards.filter(({ dragging }) => dragging);
  const head = held && !others.length && { ...held.position, width: WIDTH, height: LEAST_HEIGHT };
  light(editor, head ? wireAcross(head, wiresFor(drawing, held.id, editor.kinds)) : undefined);
  const released = !held && drawing.cards.find(({ dragging }) => dragging);
  if (!released || !receivingWire) return false;
  const unlit = withBodiesCarried(drawing.cards, cards).map((card) =>
    card.className ? { ...card, className: "" } : card,
  );
  editor.edit(() => inserted({ ...drawing, cards: unlit }, released.id, receivingWire, editor.kinds, true), "move");
  return true;
}

/** The canvas's handlers for what is dragged from the palette. */
export function usePaletteDrop() {
  const [editor, flow, add] = [useEditor(), useReactFlow(), useAddEntry()];

  function wireUnder({ clientX, clientY }: DragEvent): string | undefined {
    const { entry } = usePaletteDrag.getState();
    if (!entry || !onwardPort(entry, editor.kinds)) return undefined;
    const side = (2 * REACH) / flow.getZoom();
    const corner = flow.screenToFlowPosition({ x: clientX - REACH, y: clientY - REACH });
    return wireAcross({ ...corner, width: side, height: side }, editor.state.drawing.wires);
  }

  return {
    onDragOver(event: DragEvent) {
      event.preventDefault();
      light(editor, wireUnder(event));
    },
    onDragLeave({ currentTarget, relatedTarget }: DragEvent) {
      if (!(relatedTarget instanceof Node && currentTarget.contains(relatedTarget))) light(editor, undefined);
    },
    onDrop(event: DragEvent) {
      const { entry } = usePaletteDrag.getState();
      event.preventDefault();
      light(editor, undefined);
      if (entry) add(entry, { at: { x: event.clientX - 24, y: event.clientY }, wire: wireUnder(event) });
      usePaletteDrag.setState({ entry: undefined });
    },
  };
}
