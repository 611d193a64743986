import {
  Box,
  Code,
  Flag,
  Headset,
  Hourglass,
  ListChecks,
  RefreshCw,
  Repeat,
  Variable,
  type LucideIcon,
  MessageSquare,
  Play,
  Signpost,
  Sparkles,
  Split,
  Unplug,
  Wrench,
} from "lucide-react";
import { t } from "../../shared/phrases";
import { pick } from "../../shared/translations";
import type { Api } from "../api";
import { firstCondition } from "../forms/Cases";
import { inWords } from "../forms/Duration";
import { fieldsOf, listOf, textOf } from "../json";
import type { Card } from "./drawing";
import { nameOf } from "./paths";

// Kinds that do a similar job have neighbouring colours, and each is dark enough for a white icon.
const LOOKS = new Map(
  Object.entries<[LucideIcon, string]>({
    start: [Play, "#16a34a"],
    llm: [Sparkles, "#7c3aed"],
    tool: [Wrench, "#ea580c"],
    branch: [Split, "#b98404"],
    classify: [Signpost, "#c026d3"],
    reply: [MessageSquare, "#2563eb"],
    ask: [ListChecks, "#0891b2"],
    handoff: [Headset, "#db2777"],
    wait: [Hourglass, "#92623a"],
    set: [Variable, "#0d9488"],
    each: [Repeat, "#5f9a0c"],
    repeat: [RefreshCw, "#4d7c0f"],
    code: [Code, "#52627a"],
    end: [Flag, "#15703a"],
    missing: [Unplug, "#dc2626"],
  }),
);

/** A kind that is not listed comes last, with a grey box. */
const lookOf = (kind: string): [LucideIcon, string] => LOOKS.get(kind) ?? [Box, "#71717a"];

export const iconOf = (kind: string): LucideIcon => lookOf(kind)[0];

export const colorOf = (kind: string): string => lookOf(kind)[1];

/** What people call a node. */
export const titleOf = ({ id, data }: Pick<Card, "id" | "data">): string => pick(data.title).trim() || nameOf(id);

/** A body's start and end are not the run's. */
export function descriptionOf(kind: Api["Kind"], isInALoop: boolean): string {
  if (isInALoop && kind.kind === "start") return t("Where each round begins.");
  return isInALoop && kind.kind === "end" ? t("Gives the round its result.") : kind.description;
}

export function summaryOf(
  { kind: name, config }: Card["data"],
  kind: Api["Kind"] | undefined,
  isInALoop: boolean,
): string {
  if (name === "repeat") {
    const [count, condition] = [textOf(config.max_rounds ?? 10), firstCondition([{ all: config.until }])];
    return condition ? t("Until {condition}", { condition }) : t("Rounds: {count}", { count });
  }
  if (name === "each" && !config.tool && config.items) return [config.items].flat().map(textOf).join(", ").slice(0, 80);
  const fields = Object.entries(fieldsOf(kind?.schema.properties));
  const shownAs = (widget: string) =>
    config[fields.find(([, field]) => fieldsOf(field)["x-widget"] === widget)?.[0] ?? ""];
  if (shownAs("model")) return textOf(shownAs("model"));
  if (name === "set" && Object.keys(fieldsOf(config.values)).length)
    return Object.keys(fieldsOf(config.values))
      .map((each) => (config.keep === "user" ? `memory.${each}` : config.keep === "run" ? each : `vars.${each}`))
      .join(", ");
  if (name === "code" && config.code)
    return t("Lines of Python: {count}", { count: textOf(config.code).trim().split("\n").length });
  if (name === "wait" && typeof config.seconds === "number")
    return [inWords(config.seconds), config.event].filter(Boolean).join(" · ");
  if (listOf(shownAs("cases")).length) return firstCondition(shownAs("cases"));
  const text =
    pick(shownAs("translated")) || fields.map(([field]) => config[field]).find((value) => typeof value === "string");
  const words = textOf(text)
    .slice(0, 2000)
    .replace(/\{%.*?%\}/gs, " ");
  return words.trim().split("\n")[0]?.slice(0, 80) || (kind ? descriptionOf(kind, isInALoop) : name);
}
