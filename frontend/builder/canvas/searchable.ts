// What an open canvas adds to the search, and how it shows a node that the search has found.

import {
  CalendarClock,
  Copy,
  History,
  Keyboard,
  ListTree,
  LayoutGrid,
  Scan,
  Play,
  Plus,
  Redo2,
  Rocket,
  Settings2,
  Share2,
  Sparkles,
  StickyNote,
  Undo2,
} from "lucide-react";
import { useEffect } from "react";
import { useLocation, useSearchParams } from "wouter";
import { t } from "../../shared/phrases";
import { useRights } from "../api";
import { listOf, textOf } from "../json";
import { command, type Hit, nodeHit, useSearchableCanvas } from "../search/hits";
import { useAddNote } from "./adding";
import { selecting } from "./drawing";
import { useEditor } from "./editor";
import { useAddEntry, useEntries } from "./entries";
import { useTidyUp } from "./shortcuts";
import { useShowEverything } from "./viewport";

/** What only the toolbar can do. */
interface ToolbarActions {
  open: (dialog: "describe" | "publish" | "duplicate" | "shortcuts") => void;
  show: (panel: { isTesting?: boolean; isSharing?: boolean; triggers?: boolean }) => void;
  showSettings: () => void;
}

export function useSearchable({ open, show, showSettings }: ToolbarActions): void {
  const [editor, { isAdmin }, entries, add] = [useEditor(), useRights(), useEntries(), useAddEntry()];
  const [addNote, tidyUp, showEverything] = [useAddNote(), useTidyUp(), useShowEverything()];
  const { slug } = editor;
  useNodeInAddress();

  /** Share and Triggers take the canvas's place, so it is brought back and drawn first. */
  const onTheCanvas = (act: () => void) => () => {
    show({ isTesting: editor.state.isTesting });
    requestAnimationFrame(act);
  };

  const forBuilders = (): Hit[] => [
    command("Test", Play, () => show({ isTesting: true }), { shortcut: "T" }),
    command("Publish", Rocket, () => open("publish")),
    command(
      "Add a node…",
      Plus,
      onTheCanvas(() => editor.set({ palette: {} })),
      { shortcut: "/" },
    ),
    command("Describe a change", Sparkles, () => open("describe")),
    command("Add a note", StickyNote, onTheCanvas(addNote), { shortcut: "N" }),
    command("Tidy up", LayoutGrid, onTheCanvas(tidyUp), { shortcut: "L" }),
    command("Share", Share2, () => show({ isSharing: true })),
    command("Duplicate", Copy, () => open("duplicate")),
    command("Shortcuts", Keyboard, () => open("shortcuts")),
    ...(editor.state.past.length ? [command("Undo", Undo2, () => editor.undo())] : []),
    ...(editor.state.future.length ? [command("Redo", Redo2, () => editor.redo())] : []),
    ...(isAdmin ? [command("New tool", Plus, () => editor.set({ tool: { name: "" } }))] : []),
  ];

  useSearchableCanvas(() => ({
    slug,
    commands: [
      ...(editor.isReadOnly ? [] : forBuilders()),
      command("Show everything", Scan, onTheCanvas(showEverything), { shortcut: "F" }),
      command("Show the workflow's settings", Settings2, showSettings),
      command("Triggers", CalendarClock, () => show({ triggers: true })),
      command("Releases", History, `/releases/${slug}`),
      command("Runs of this workflow", ListTree, `/runs?workflow=${slug}`),
    ],
    additions: (editor.isReadOnly ? [] : entries.flatMap(({ items }) => items))
      .filter(({ isANewTool }) => !isANewTool)
      .map((entry) => ({
        key: `add ${entry.key}`,
        title: t("Add {name}", { name: entry.title }),
        detail: entry.description,
        icon: entry.kind,
        words: { ...entry.words, rest: `${entry.words.rest} add 添加` },
        go: onTheCanvas(() => add(entry)),
      })),
    nodes: editor.state.drawing.cards.map(({ id: path, data: { kind, title = null, config } }) => {
      const tools = [config.tool, ...listOf(config.tools)].map(textOf).filter(Boolean);
      return nodeHit(slug, "", { path, kind, title, tools });
    }),
    openTool: (name) => editor.set({ tool: { name } }),
  }));
}

/** An address that ends in ?node=PATH selects that node, which brings it into view. */
function useNodeInAddress(): void {
  const [editor, [parameters], [path, navigate]] = [useEditor(), useSearchParams(), useLocation()];
  const node = parameters.get("node");
  useEffect(() => {
    if (!node) return;
    editor.set({ isSharing: false });
    editor.show((drawing) => selecting(drawing, [node]));
    navigate(path, { replace: true });
  }, [editor, node, path, navigate]);
}
