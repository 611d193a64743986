// Saves a draft against the revision that it was opened at. Until a save is confirmed, this tab keeps a copy of the work.

import { t } from "../../shared/phrases";
import { read, write } from "../../shared/storage";
import { type Api, call, Refusal } from "../api";
import { type Drawing, type Graph, graphOf, selecting } from "./drawing";
import { toast } from "../ui/Feedback";

const PAUSE_MS = 400;
const RETRY_MS = 3000;

export type Saving = { state: "saved" | "saving" } | { state: "failed" | "conflict"; reason: string };

/** The part of the editor's state that saving reads and changes. */
export interface DraftState {
  drawing: Drawing;
  past: Drawing[];
  future: Drawing[];
  check: Api["DraftCheck"];
  saving: Saving;
}

interface DraftEditor {
  slug: string;
  isReadOnly: boolean;
  state: DraftState;
  set(fields: Partial<DraftState>): void;
  drawn(graph: Graph): Drawing;
  show(change: () => Drawing): void;
}
interface Unsaved {
  revision: number;
  graph: Graph;
}

/** By slug. One that is behind goes on trying after its editor has closed. */
const latest = new Map<string, Autosave>();

addEventListener("beforeunload", (event) => {
  if ([...latest.values()].filter((each) => each.keepCopy()).length) event.preventDefault();
});

export class Autosave {
  private edits = 0;
  private saved = 0;
  private timer?: number;
  private queue = Promise.resolve();
  /** A save that got no answer. It may have landed, so it is sent again before any later one. */
  private unanswered?: Unsaved & { edits: number };
  private key: string;

  constructor(
    private editor: DraftEditor,
    public revision: number,
  ) {
    this.key = `unsaved/${editor.slug}`;
  }

  get isBehind(): boolean {
    return this.saved < this.edits;
  }

  /** Takes up work that this tab left unsaved. Returns what to call when the editor closes. */
  open(): () => void {
    const earlier = latest.get(this.editor.slug);
    earlier?.keepCopy();
    this.unanswered = earlier?.unanswered && { ...earlier.unanswered, edits: 0 };
    latest.set(this.editor.slug, this);
    const unsaved = this.editor.isReadOnly ? null : read<Unsaved>("sessionStorage", this.key);
    if (unsaved) {
      this.revision = unsaved.revision;
      this.editor.show(() => this.editor.drawn(unsaved.graph));
      this.noteEdit();
    }
    const listening = new AbortController();
    addEventListener("focus", () => void this.catchUp().catch(() => undefined), listening);
    return () => {
      listening.abort();
      void this.flush().then((isSaved) => isSaved || toast(t("The draft is not saved yet.")));
    };
  }

  noteEdit(): void {
    this.edits++;
    if (this.editor.state.saving.state === "saved") this.editor.set({ saving: { state: "saving" } });
    this.saveAfter(PAUSE_MS);
  }

  /** Whether the server has all the edits. */
  async flush(): Promise<boolean> {
    await (this.queue = this.queue.then(() => this.save()));
    return !this.isBehind || (this.editor.state.saving.state === "saving" && this.flush());
  }

  /** The other version is shown, and Undo brings this one back. */
  async takeTheirs(): Promise<void> {
    const { graph, check } = await call("get", "/workflows/{slug}", { slug: this.editor.slug });
    this.showInstead(graph);
    this.editor.set({ check });
    this.revision = check.revision;
    this.giveUp();
  }

  giveUp(): void {
    [this.saved, this.unanswered] = [this.edits, undefined];
    this.editor.set({ saving: { state: "saved" } });
    this.keepCopy();
  }

  /** A tab with no edits of its own follows what was saved elsewhere. */
  async catchUp(): Promise<void> {
    const { edits, revision } = this;
    const { graph, check } = await call("get", "/workflows/{slug}", { slug: this.editor.slug });
    if (this.isBehind || edits !== this.edits || revision !== this.revision) return;
    if (check.revision !== revision) this.showInstead(graph);
    this.revision = check.revision;
    this.editor.set({ check });
  }

  private showInstead(graph: Graph): void {
    const { drawing, past } = this.editor.state;
    this.editor.set({ drawing: this.editor.drawn(graph), past: [...past, selecting(drawing, [])], future: [] });
  }

  private saveAfter(milliseconds: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.flush(), milliseconds);
  }

  keepCopy(): boolean {
    const unsaved: Unsaved | null = this.isBehind
      ? { revision: this.revision, graph: graphOf(this.editor.state.drawing) }
      : null;
    write("sessionStorage", this.key, unsaved);
    return this.isBehind;
  }

  private async save(): Promise<void> {
    const { editor } = this;
    if (latest.get(editor.slug) !== this) this.saved = this.edits; // a newer editor has taken the work over
    if (!this.isBehind || (this.keepCopy() && editor.state.saving.state === "conflict")) return;
    this.unanswered ??= { edits: this.edits, revision: this.revision, graph: graphOf(editor.state.drawing) };
    const { edits, ...body } = this.unanswered;
    try {
      const check = await call("put", "/workflows/{slug}", { slug: editor.slug, body });
      [this.saved, this.revision, this.unanswered] = [edits, check.revision, undefined];
      editor.set({ check, saving: { state: this.keepCopy() ? "saving" : "saved" } });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      editor.set({ saving: { state: error.status === 409 ? "conflict" : "failed", reason: error.message } });
      if (error.mayPass) this.saveAfter(RETRY_MS);
      else this.unanswered = undefined;
    }
  }
}
