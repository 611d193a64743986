import {
  BookOpen,
  CircleAlert,
  Ellipsis,
  Eye,
  type LucideIcon,
  Pencil,
  Puzzle,
  ShieldCheck,
  UserCheck,
  Workflow,
  Wrench,
} from "lucide-react";
import { createContext, use } from "react";
import { type Phrase, t } from "../../shared/phrases";
import type { Api } from "../api";
import { textOf } from "../json";
import type { Card } from "./drawing";
import { isBuiltIn, type Mark, markOf, rowsFor, type Tools, toolsOf } from "./hanging";
import { type Light, LightIcon, STATES } from "./lights";

/** The latest tools for a draft, and a release's own when a run is played back. */
export const ToolsContext = createContext<Tools>(new Map());

const ICONS: Partial<Record<string, LucideIcon>> = { knowledge: BookOpen, workflow: Workflow };

/** Each with its word, what it means, and what it means when the approval has a condition. */
const MARKS: Record<Mark, [LucideIcon, Phrase, Phrase, Phrase?]> = {
  read: [Eye, "mark::Read", "It only reads."],
  write: [Pencil, "mark::Write", "It writes, and nobody is asked first."],
  user: [UserCheck, "mark::User", "The user approves each call.", "The user approves some calls."],
  staff: [ShieldCheck, "mark::Staff", "Staff approve each call.", "Staff approve some calls."],
};

function Marked({ mark, isAlways }: { mark: Mark; isAlways: boolean }) {
  const [Icon, word, always, sometimes = always] = MARKS[mark];
  const meaning = t(isAlways ? always : sometimes);
  return (
    <span className="tool-mark" data-mark={mark} role="img" aria-label={meaning} title={meaning}>
      <Icon />
      <span>{t(word)}</span>
    </span>
  );
}

/** For a node that calls one tool itself. */
export function OwnToolMark({ config }: Card["data"]) {
  const tool = use(ToolsContext).get(textOf(config.tool));
  if (!tool) return null;
  const approver = tool.approver_for_nodes ?? (config.confirm ? "user" : null);
  const isAlways = !tool.has_approval_condition || (approver === "user" && Boolean(config.confirm));
  return <Marked mark={markOf(tool, approver)} isAlways={isAlways} />;
}

function Row({ name, tool, state }: { name: string; tool?: Api["ToolSummary"]; state?: Light["state"] }) {
  const Icon = tool ? (ICONS[tool.kind] ?? Wrench) : isBuiltIn(name) ? Puzzle : CircleAlert;
  return (
    <li data-tool={name} data-state={state} className={tool || isBuiltIn(name) ? undefined : "bad"}>
      {state ? <LightIcon state={state} /> : <Icon />}
      <span className="clipped" title={tool?.description ? `${name}\n${tool.description}` : name}>
        {name}
      </span>
      {state && <span className="unseen">{t(STATES[state])}</span>}
      {!tool && <span className="tool-mark">{isBuiltIn(name) ? t("Built in") : t("mark::Missing")}</span>}
      {tool && <Marked mark={markOf(tool, tool.approver_for_models)} isAlways={!tool.has_approval_condition} />}
    </li>
  );
}

export function HangingTools({ data, called }: { data: Card["data"]; called: Light["tools"] }) {
  const tools = use(ToolsContext);
  const { shown, rest } = rowsFor(toolsOf(data), tools, [...(called?.keys() ?? [])]);
  const writes = rest.filter((name) => (tools.get(name)?.effect ?? "read") !== "read").length;
  if (!shown.length) return null;
  return (
    <ul className="hanging" aria-label={t("Tools")}>
      {shown.map((name) => (
        <Row key={name} name={name} tool={tools.get(name)} state={called?.get(name)} />
      ))}
      {rest.length > 0 && (
        <li className="muted">
          <Ellipsis />
          <span className="clipped">{t("{count} more", { count: rest.length })}</span>
          {writes > 0 && <span>{t("Writes: {count}", { count: writes })}</span>}
        </li>
      )}
    </ul>
  );
}
