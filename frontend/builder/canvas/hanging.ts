// Which of an LLM node's tools hang under its card, and how each is marked.

import type { Api } from "../api";
import { listOf, textOf } from "../json";
import type { Card } from "./drawing";

export type Tools = Map<string, Api["ToolSummary"]>;
/** What a call does without a person, or else who approves it. */
export type Mark = "read" | "write" | "user" | "staff";

export const MOST_ROWS = 6;
export const ROW_HEIGHT = 30;

/** The settings of an LLM node that give it a tool of Callboard's own, each with that tool's name. */
const BUILT_IN = { ask_user: "ask_user", reminders: "set_reminder", hand_over: "hand_over" };

export const isBuiltIn = (name: string): boolean => Object.values(BUILT_IN).includes(name);

export function toolsOf({ kind, config }: Card["data"]): string[] {
  if (kind !== "llm") return [];
  const builtIn = Object.entries(BUILT_IN).map(([setting, name]) => (config[setting] ? name : ""));
  return [...new Set([config.passages_from, ...listOf(config.tools), ...builtIn].map(textOf).filter(Boolean))];
}

export const hangingHeight = (data: Card["data"]): number => Math.min(toolsOf(data).length, MOST_ROWS) * ROW_HEIGHT;

export const markOf = ({ effect }: Api["ToolSummary"], approver: "user" | "staff" | null): Mark =>
  approver ?? (effect === "read" ? "read" : "write");

/** What a builder most needs to see comes first: a tool that is missing, then a write that nobody approves. */
function urgencyOf(name: string, tools: Tools): number {
  const tool = tools.get(name);
  if (!tool) return isBuiltIn(name) ? 3 : 0;
  const mark = markOf(tool, tool.approver_for_models);
  return mark === "write" ? 1 : mark !== "read" ? 2 : tool.kind === "knowledge" ? 3 : 4;
}

/**
 * The tools that get a row, and the rest, which share the last one. A tool that was `called` takes the place of another,
 * the latest first, so that a card keeps its height during a run.
 */
export function rowsFor(names: string[], tools: Tools, called: string[]): { shown: string[]; rest: string[] } {
  if (names.length <= MOST_ROWS) return { shown: names, rest: [] };
  const byUrgency = names.toSorted((one, other) => urgencyOf(one, tools) - urgencyOf(other, tools));
  const wanted = new Set([...called.filter((name) => names.includes(name)).toReversed(), ...byUrgency]);
  const chosen = new Set([...wanted].slice(0, MOST_ROWS - 1));
  return { shown: byUrgency.filter((name) => chosen.has(name)), rest: names.filter((name) => !chosen.has(name)) };
}
