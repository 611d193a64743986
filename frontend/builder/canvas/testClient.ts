import { type RefObject, useEffect, useRef, useState } from "react";
import { ChatClient, type Incoming, type Refused, type Shelf } from "../../chat/client";
import { erase } from "../../chat/embedding";
import { writesOf } from "../../chat/ending";
import type { Run, StoredFile, ToolCard } from "../../chat/transcript";
import { t } from "../../shared/phrases";
import * as storage from "../../shared/storage";
import { useSession } from "../api";
import type { Fields } from "../json";
import { USUAL_TYPES } from "../share/FileSettings";
import { type Editor, useEditor, useEditorState } from "./editor";

type NodeStates = Record<string, "running" | "done" | "failed">;
/** What the builder's socket adds to a visitor's runs and events. */
interface Unfiltered {
  type?: string;
  nodes?: NodeStates;
  node?: string;
  error?: string | null;
  call_id?: string;
  items?: Unfiltered[];
  id?: string;
  caller?: Caller;
}
/** The node that made a call, and the tool's name. */
interface Caller {
  node: string;
  tool: string;
}

/** Several builders may use one browser, and each has a conversation and unsent text of their own. */
const shelfOf = (owner: string): Shelf => ({
  read: (store, key) => storage.read(store, owner + key),
  write: (store, key, value) => storage.write(store, owner + key, value),
  watch: (listener, options) =>
    storage.watch((key) => key.startsWith(owner) && listener(key.slice(owner.length)), options),
});

/** The chat's client, on the draft. It also follows the latest run's nodes and calls. */
export class TestClient extends ChatClient {
  nodes: NodeStates = {};
  extras: { inputs?: Fields; user?: Fields; shadow?: boolean } = {};

  private callers = new Map<string, Caller>();

  constructor(
    private editor: Editor,
    person = "",
  ) {
    super(`draft/${editor.slug}`, shelfOf(`${person}/`));
    this.identify(null);
  }

  get calls(): (Caller & Pick<ToolCard, "state">)[] {
    return (this.state.runs.at(-1)?.items ?? []).flatMap((item) => {
      const caller = this.callers.get(item.id);
      return item.kind === "tool" && caller ? { ...caller, state: item.state } : [];
    });
  }

  private noteCallers({ id, call_id = id, caller, items = [] }: Unfiltered): void {
    if (call_id && caller) this.callers.set(call_id, caller);
    for (const item of items) this.noteCallers(item);
  }

  override send(message: string, files?: StoredFile[]): void {
    this.onceSaved(() => super.send(message, files, this.extras), message, files);
  }

  /** A fix may lie in any step, so the message is run afresh. After a write, the run goes on from where it failed. */
  override retry(run: Run): void {
    this.onceSaved(() => {
      if (writesOf(run).length) super.retry(run);
      else if (!this.state.unsent) super.send(run.message, run.files, this.extras); // a double click sends one
    });
  }

  private onceSaved(command: () => void, message?: string, files?: StoredFile[]): void {
    void this.editor.autosave.flush().then((isSaved) => {
      if (isSaved) command();
      else this.refuse(t("The draft is not saved yet."), message, files);
    });
  }

  protected override explain({ text, faults }: Refused): string | null {
    const isInAForm = faults && !this.state.unsent; // the inputs that go with a test's message are typed elsewhere
    return isInAForm ? null : text;
  }

  protected override receive(incoming: Incoming): void {
    if (incoming.type === "welcome" || incoming.type === "accepted" || (incoming.type === "changed" && incoming.run)) {
      const run = ((incoming.type === "welcome" ? incoming.runs.at(-1) : incoming.run) ?? {}) as Unfiltered;
      this.nodes = run.nodes ?? {};
      this.noteCallers(run);
    } else if (incoming.type === "event") {
      const { type, nodes, node = "", error } = incoming.event as Unfiltered;
      if (incoming.run_id === this.state.runs.at(-1)?.id) {
        this.noteCallers(incoming.event as Unfiltered);
        this.nodes = node
          ? { ...this.nodes, [node]: type === "node.started" ? "running" : error ? "failed" : "done" }
          : (nodes ?? this.nodes);
      }
      if (node) return this.update({});
    }
    super.receive(incoming);
    if (incoming.type === "welcome") this.followFileSettings();
  }

  /** The server tells them only on connecting, and the draft may have been edited since. */
  followFileSettings(): void {
    const { allowed, types, max_mb } = this.editor.state.drawing.settings.files;
    const own = { attach: allowed, types: types.length ? types : USUAL_TYPES, max_bytes: max_mb * 2 ** 20 };
    if (this.state.files) this.update({ files: { ...this.state.files, ...own } });
  }
}

/** A client for as long as the component is there. */
export function useTestClient(): TestClient | undefined {
  const editor = useEditor();
  const person = useSession().me?.email;
  const [client, setClient] = useState<TestClient>();
  useEffect(() => {
    const opened = new TestClient(editor, person);
    setClient(opened);
    return () => opened.close();
  }, [editor, person]);
  const files = useEditorState(({ drawing }) => drawing.settings.files);
  useEffect(() => client?.followFileSettings(), [client, files]);
  return client;
}

/** For an element that Preact draws in. */
export function usePreactHolder(draw: (holder: Element) => void): RefObject<HTMLDivElement | null> {
  const holder = useRef<HTMLDivElement>(null);
  useEffect(() => void (holder.current && draw(holder.current)));
  useEffect(() => {
    const element = holder.current;
    return () => void (element && erase(element));
  }, []);
  return holder;
}
