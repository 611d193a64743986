// Notes on the canvas. They are no part of the graph, so they have no edges and belong to no loop.

import type { Node, XYPosition } from "@xyflow/react";
import type { Api } from "../api";

export type Note = Node<Pick<Api["Note"], "text" | "color">, "note"> & { width: number; height: number };

export const MOST_NOTES = 200;
export const LONGEST_NOTE = 20_000;
export const NOTE_SIDES = { least: 40, most: 10_000 };
export const BLANK_NOTE: Api["Note"] = { text: "", width: 240, height: 120, color: "yellow" };

// React Flow raises a selected node by 1000, and a note has to stay behind the cards even then.
const BEHIND_THE_CARDS = -1001;

// A node's id cannot hold a colon.
const idOf = (number: number) => `note:${number}`;

/** A note without a position gets NaN, for the layout to fill in. */
export const notesOf = (written: Api["Note"][]): Note[] =>
  written.map(({ text, color, position, width, height }, number) => ({
    id: idOf(number),
    type: "note",
    position: position ?? { x: NaN, y: NaN },
    width,
    height,
    zIndex: BEHIND_THE_CARDS,
    data: { text, color },
  }));

const side = (length: number) => Math.min(Math.max(Math.round(length), NOTE_SIDES.least), NOTE_SIDES.most);

export const writtenNotes = (notes: Note[]): Api["Note"][] =>
  notes.map(({ data, position: { x, y }, width, height }) => ({
    ...data,
    position: { x: Math.round(x), y: Math.round(y) },
    width: side(width),
    height: side(height),
  }));

/** Copies of notes, moved by an offset, under ids that the others do not have. Those past the limit are left out. */
export function copiesOf(notes: Note[], by: XYPosition, others: Note[]): Note[] {
  const first = Math.max(-1, ...others.map(({ id }) => Number(id.split(":")[1]))) + 1;
  return notes
    .slice(0, Math.max(MOST_NOTES - others.length, 0))
    .map((note, number) => ({
      ...note,
      id: idOf(first + number),
      position: { x: note.position.x + by.x, y: note.position.y + by.y },
    }));
}
