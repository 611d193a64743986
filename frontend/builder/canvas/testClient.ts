import { type RefObject, useEffect, useRef, useState } from "react";
import { ChatClient, type Incoming } from "../../chat/client";
import { erase } from "../../chat/embedding";
import type { Fields } from "../json";
import { fromServer, t } from "../words";
import { type Editor, useEditor } from "./editor";

type NodeStates = Record<string, "running" | "done" | "failed">;
/** What the builder's socket adds to a visitor's runs and events. */
interface Unfiltered {
  type?: string;
  nodes?: NodeStates;
  node?: string;
  error?: string | null;
}

/** The chat's client, on the draft. It also follows the latest run's nodes. */
export class TestClient extends ChatClient {
  nodes: NodeStates = {};
  extras: { inputs?: Fields; user?: Fields; shadow?: boolean } = {};

  constructor(private editor: Editor) {
    super(`draft/${editor.slug}`);
    this.identify(null);
  }

  override send(message: string): void {
    void this.editor.autosave.flush().then((isSaved) => {
      if (isSaved) super.send(message, this.extras);
      else this.update({ refusal: { status: 409, error: t("The draft is not saved yet."), message } });
    });
  }

  protected override receive(incoming: Incoming): void {
    if (incoming.type === "refused") return super.receive({ ...incoming, error: fromServer(incoming.error) });
    if (incoming.type === "welcome" || incoming.type === "accepted") {
      this.nodes =
        ((incoming.type === "welcome" ? incoming.runs.at(-1) : incoming.run) as Unfiltered | undefined)?.nodes ?? {};
    } else if (incoming.type === "event") {
      const { type, nodes, node = "", error } = incoming.event as Unfiltered;
      if (incoming.run_id === this.state.runs.at(-1)?.id) {
        this.nodes = node
          ? { ...this.nodes, [node]: type === "node.started" ? "running" : error ? "failed" : "done" }
          : (nodes ?? this.nodes);
      }
      if (node) return this.update({});
    }
    super.receive(incoming);
  }
}

/** A client for as long as the component is there. */
export function useTestClient(): TestClient | undefined {
  const editor = useEditor();
  const [client, setClient] = useState<TestClient>();
  useEffect(() => {
    const opened = new TestClient(editor);
    setClient(opened);
    return () => opened.close();
  }, [editor]);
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
