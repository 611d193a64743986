// The state of one open workflow, with undo.

import type { XYPosition } from "@xyflow/react";
import { createContext, use } from "react";
import { createStore, useStore } from "zustand";
import type { Api } from "../api";
import { Autosave, type DraftState } from "./autosave";
import { type Card, type Drawing, drawingOf, type Graph, type Kinds, type Port, type Wire } from "./drawing";
import { framed } from "./frames";
import { withEveryCardPlaced } from "./layout";
import type { Lights } from "./lights";
import type { Note } from "./notes";

const MAX_UNDO = 200;
const ONE_BURST_MS = 1000;

/** For a graph that is only shown. */
export const NOTHING_TO_FIX: Api["DraftCheck"] = {
  revision: 0,
  findings: [],
  outputs: {},
  publish_state: { release: null, is_public: false, has_changes: false },
};

export interface PaletteCall {
  at?: XYPosition;
  from?: Port;
  /** The edge to insert the node on. */
  wire?: string;
} // `at` is on the screen

/** A tool that is open over the canvas. A new one has no name yet, and `then` gets the one that it is saved under. */
export interface ToolCall {
  name: string;
  then?: (name: string) => void;
}

export interface State extends DraftState {
  lights: Lights | null;
  /** The trigger that started the run which is played back. */
  firedTrigger?: string | null;
  palette: PaletteCall | null;
  tool?: ToolCall;
  /** The edge that would take what is being dragged. */
  receivingWire?: string;
  isTesting: boolean;
  isSharing: boolean;
  /** Whether the workflow's settings are beside the canvas while nothing is selected. */
  showsSettings: boolean;
}

export class Editor {
  readonly slug: string;
  readonly store;
  readonly autosave: Autosave;
  private pastWhenFitted?: Drawing[];
  private burst = { name: "", at: 0 };

  constructor(
    draft: Api["Draft"],
    readonly kinds: Kinds,
    readonly isReadOnly: boolean,
  ) {
    this.slug = draft.graph.slug;
    this.store = createStore<State>(() => ({
      drawing: this.drawn(draft.graph),
      past: [],
      future: [],
      check: draft.check,
      saving: { state: "saved" },
      lights: null,
      palette: null,
      isTesting: false,
      isSharing: false,
      showsSettings: true,
    }));
    this.autosave = new Autosave(this, draft.check.revision);
  }

  get state(): State {
    return this.store.getState();
  }

  set(fields: Partial<State>): void {
    this.store.setState(fields);
  }

  /** Whether nothing has been edited, and the view not moved by hand, since everything was last put in view. */
  get isViewFitted(): boolean {
    return this.pastWhenFitted === this.state.past;
  }

  noteViewFitted(): void {
    this.pastWhenFitted = this.state.past;
  }

  noteViewMoved(): void {
    this.pastWhenFitted = undefined;
  }

  drawn(graph: Graph): Drawing {
    return withEveryCardPlaced(drawingOf(graph), this.kinds);
  }

  /** A change that is neither saved nor undone, such as a selection. */
  show(change: (drawing: Drawing) => Drawing): void {
    this.set({ drawing: framed(change(this.state.drawing), this.kinds) });
  }

  /** Edits of one `burst`, such as the keystrokes of a word or the moves of a drag, are undone together. */
  edit(change: (drawing: Drawing) => Drawing, burst = ""): void {
    const { drawing, past } = this.state;
    const next = change(drawing);
    if (next === drawing || this.isReadOnly) return;
    const goesOn = Date.now() - this.burst.at < ONE_BURST_MS && burst !== "move";
    const isHeld = [...drawing.cards, ...drawing.notes].some(({ dragging, resizing }) => dragging || resizing);
    const isSameBurst = burst && burst === this.burst.name && (goesOn || isHeld);
    this.burst = { name: burst, at: Date.now() };
    this.set({
      drawing: framed(next, this.kinds, { pushes: true }),
      past: isSameBurst ? past : [...past.slice(-MAX_UNDO), drawing],
      future: [],
    });
    this.autosave.noteEdit();
  }

  editSettings(fields: Partial<Drawing["settings"]>): void {
    this.edit((drawing) => ({ ...drawing, settings: { ...drawing.settings, ...fields } }), Object.keys(fields).join());
  }

  undo(): void {
    const { drawing, past, future } = this.state;
    this.goTo(past.at(-1), { past: past.slice(0, -1), future: [...future, drawing] });
  }

  redo(): void {
    const { drawing, past, future } = this.state;
    this.goTo(future.at(-1), { past: [...past, drawing], future: future.slice(0, -1) });
  }

  private goTo(drawing: Drawing | undefined, history: Pick<State, "past" | "future">): void {
    if (!drawing) return;
    this.burst.name = "";
    this.set({ drawing, ...history });
    this.autosave.noteEdit();
  }
}

export const EditorContext = createContext<Editor>(null as never);

export const useEditor = (): Editor => use(EditorContext);

export function useEditorState<T>(pick: (state: State) => T): T {
  return useStore(useEditor().store, pick);
}

export function onlySelected({ drawing }: State): Card | undefined {
  const selected = drawing.cards.filter((card) => card.selected);
  return selected.length === 1 ? selected[0] : undefined;
}

export function onlySelectedNote({ drawing }: State): Note | undefined {
  const selected = drawing.notes.filter((note) => note.selected);
  return selected.length === 1 && !drawing.cards.some((card) => card.selected) ? selected[0] : undefined;
}

export function onlySelectedWire({ drawing }: State): Wire | undefined {
  const selected = drawing.wires.filter((wire) => wire.selected);
  return selected.length === 1 && !drawing.cards.some((card) => card.selected) ? selected[0] : undefined;
}
