// What can be added to a canvas, in the palette's groups.

import { useMemo } from "react";
import { inEveryLanguage, type Phrase, t } from "../../shared/phrases";
import { type Api, useCatalog, useRights } from "../api";
import { type Group, type Words, wordsOf } from "../ui/matching";
import { type Blueprint, useAddNode } from "./adding";
import { type PaletteCall, useEditor, useEditorState } from "./editor";
import { loopsIn } from "./frames";
import { EMPTY_BODY } from "./loops";

export interface Entry extends Blueprint {
  key: string;
  title: string;
  description: string;
  words: Words;
  /** Its tool is made first. */
  isANewTool?: boolean;
}

const GROUPS: [Phrase, kinds: string[]][] = [
  ["Think and act", ["llm", "tool", "code"]],
  ["Talk", ["reply", "ask", "handoff"]],
  ["Choose a path", ["branch", "classify"]],
  ["Loops", ["each", "repeat"]],
  ["Flow", ["start", "set", "wait", "end"]],
];
const NOT_OFFERED = ["missing"]; // only an import makes one

/** What people who know other builders would type. */
const OTHER_NAMES: Partial<Record<string, Phrase>> = {
  llm: "names::model agent prompt AI",
  tool: "names::HTTP API request",
  reply: "names::answer message say",
  ask: "names::question form input",
  handoff: "names::human staff transfer",
  branch: "names::if else condition switch",
  classify: "names::intent route",
  each: "names::loop over a list, iterate",
  repeat: "names::loop while until retry",
  set: "names::variable assign memory",
  wait: "names::delay sleep timer",
};

function entriesOf({ kind, title, description, starter }: Api["Kind"]): Entry[] {
  const others = OTHER_NAMES[kind] ? inEveryLanguage(OTHER_NAMES[kind]) : [];
  const entry = (title: string, description: string, config = starter): Entry => {
    const words = wordsOf([title, kind], [description, ...others]);
    return { key: `kind ${title}`, id: kind, kind, config, title, description, words };
  };
  if (kind !== "each") return [entry(title, description)];
  // One kind begins in two ways, so the names say that they are alike and how they differ.
  return [
    entry(t("For each: one tool"), t("Calls a single tool for every item of a list.")),
    entry(t("For each: nodes"), t("A frame whose nodes run for every item of a list."), { body: EMPTY_BODY }),
  ];
}

function callOf(tool: string): Blueprint {
  const id = tool.replace(/\W+/g, "_").replace(/^[\d_]+/, "");
  return { id: id.slice(0, 58) || "tool", kind: "tool", config: { tool } };
}

function toolEntry({ name, description, group }: Api["ToolSummary"]): Entry {
  const words = wordsOf([name], [description, group]);
  return { ...callOf(name), key: `tool ${name}`, title: name, description, words };
}

const NEW_TOOL: Entry = {
  ...callOf(""),
  key: "new tool",
  title: t("New tool…"),
  description: t("Makes a tool, and adds a node that calls it."),
  words: wordsOf(inEveryLanguage("New tool…"), inEveryLanguage("names::HTTP API request")),
  isANewTool: true,
};

export function useEntries(): Group<Entry>[] {
  const [{ node_kinds: kinds, tools }, { isAdmin }] = [useCatalog(), useRights()];
  const hasStart = useEditorState(
    ({ drawing: { cards } }) => cards.filter(({ data }) => data.kind === "start").length > loopsIn(cards).length,
  );
  return useMemo(() => {
    const offered = kinds.filter(({ kind }) => !NOT_OFFERED.includes(kind) && (kind !== "start" || !hasStart));
    const named = (name: string) => offered.filter(({ kind }) => kind === name).flatMap(entriesOf);
    const others = offered.filter(({ kind }) => !GROUPS.some(([, names]) => names.includes(kind)));
    return [
      ...GROUPS.map(([title, names]) => ({ title: t(title), items: names.flatMap(named) })),
      { title: t("Other kinds"), items: others.flatMap(entriesOf) },
      { title: t("Tools"), items: [...(isAdmin ? [NEW_TOOL] : []), ...tools.map(toolEntry)] },
    ];
  }, [kinds, tools, hasStart, isAdmin]);
}

export function useAddEntry(): (entry: Entry, call?: PaletteCall) => void {
  const [editor, add] = [useEditor(), useAddNode()];
  return (entry, call) =>
    entry.isANewTool
      ? editor.set({ palette: null, tool: { name: "", then: (name) => add(callOf(name), call) } })
      : add(entry, call);
}
