// A run's nodes and steps on one timeline. A loop's are grouped into its rounds.

import {
  ChevronDown,
  ChevronRight,
  CircleHelp,
  Ellipsis,
  type LucideIcon,
  MessagesSquare,
  Plug,
  ShieldCheck,
} from "lucide-react";
import { type ComponentProps, createContext, Fragment, use, useState } from "react";
import { t } from "../../shared/phrases";
import { pick } from "../../shared/translations";
import type { Api } from "../api";
import { iconOf } from "../canvas/kinds";
import { cost, secondsBetween } from "../format";

type NodeRow = Api["NodeRow"];
type Round = Api["RoundRow"];
type Step = Api["StepRow"];

const TIME_AND_MEMORY: Partial<Record<string, [LucideIcon, string]>> = {
  timer: [iconOf("wait"), t("Wait")],
  reminder: [iconOf("wait"), t("Reminder")],
  handoff: [iconOf("handoff"), t("With staff")],
  clock: [iconOf("wait"), t("The time")],
  memory: [iconOf("set"), t("Memory")],
};

function kindOf({ kind, tool, attempt, is_router }: Step): [LucideIcon, string] {
  if (kind === "approval") return [ShieldCheck, t("Approval of {tool}", { tool: tool ?? "" })];
  if (kind === "staff_approval") return [ShieldCheck, t("Staff approval of {tool}", { tool: tool ?? "" })];
  if (kind === "unknown_outcome") return [CircleHelp, t("Outcome of {tool}", { tool: tool ?? "" })];
  if (kind === "connection") return [Plug, t("Connection for {tool}", { tool: tool ?? "" })];
  if (kind === "question") return [iconOf("ask"), t("Question")];
  const own = TIME_AND_MEMORY[kind];
  if (own) return own;
  if (kind === "set") return [iconOf("set"), t("Variables")];
  if (kind === "code") return [iconOf("code"), t("Code")];
  if (kind === "round") return [iconOf("repeat"), t("End of a round")];
  if (kind === "routing") return [iconOf("classify"), t("Choice of tools")];
  if (kind === "model" && is_router) return [iconOf("classify"), t("Router model")];
  if (kind !== "model") return [iconOf(kind), tool ?? kind];
  const label = attempt > 1 ? t("Model call, attempt {attempt}", { attempt }) : t("Model call");
  return [iconOf("llm"), tool ? `${label} · ${tool}` : label];
}

export function labelOf(step: Step): [LucideIcon, string] {
  const [icon, label] = kindOf(step);
  return [icon, step.is_superseded ? t("Superseded: {step}", { step: label }) : label];
}

const ALL_OPEN_UP_TO = 3;
const AT_EACH_END = 10; // of a long loop's rounds, those that are listed at first
const MORE_AT_ONCE = 100;

export const nameOf = ({ index }: Round): string => t("Round {number}", { number: index + 1 });

export const titleOfRow = ({ id, title }: NodeRow): string => pick(title).trim() || id;

export const nodesUnder = ({ nodes }: { nodes: NodeRow[] }): NodeRow[] =>
  nodes.flatMap((node) => [node, ...node.rounds.flatMap(nodesUnder)]);

export const stepsUnder = ({ nodes, steps = [] }: { nodes: NodeRow[]; steps?: Step[] }): Step[] => [
  ...steps,
  ...nodes.flatMap((node) => [...node.steps, ...node.rounds.flatMap(stepsUnder)]),
];

const hasFailed = ({ error, is_finished, nodes }: Round) =>
  Boolean(error) || (!is_finished && nodes.some(({ port }) => port === "error"));

interface Choosing {
  chosen: string;
  choose: (key: string) => void;
}
const Timeline = createContext<Choosing & { began: string; total: number }>(null as never);

/** From when to when, in seconds since the run began, some of these steps were under way. */
function spanOf(steps: Step[], began: string): [number, number] {
  const starts = steps.map((step) => secondsBetween(began, step.started_at));
  return [Math.min(...starts), Math.max(...starts.map((start, n) => start + (steps[n]?.seconds ?? 0)))];
}

export function TraceTree({ trace, ...choosing }: Choosing & { trace: Api["Trace"] }) {
  const began = trace.created_at;
  const ended = trace.finished_at ? secondsBetween(began, trace.finished_at) : 0;
  const total = Math.max(spanOf(stepsUnder(trace), began)[1], ended, 0.001);
  const tokens = trace.nodes.reduce((sum, each) => sum + (each.tokens ?? 0), 0);
  return (
    <Timeline value={{ ...choosing, began, total }}>
      <ul className="sheet trace-tree" aria-label={t("Steps")}>
        <li>
          <Row name="" icon={MessagesSquare} label={t("The whole run")} spent={{ seconds: total, tokens }} depth={0} />
        </li>
        <Nodes nodes={trace.nodes} depth={0} />
      </ul>
    </Timeline>
  );
}

interface RowProps extends ComponentProps<"button"> {
  name: string;
  icon: LucideIcon;
  label: string;
  spent: Parameters<typeof cost>[0];
  depth: number;
  /** Without them, the bar is as long as the run. */
  steps?: Step[];
  tone?: string;
}

function Row({ name, icon: Icon, label, spent, depth, steps, tone = "", onClick, ...rest }: RowProps) {
  const { chosen, choose, began, total } = use(Timeline);
  const [from, to] = steps ? spanOf(steps, began) : [0, total];
  return (
    <button
      className={`trace-row ${tone}`}
      aria-pressed={name === chosen}
      onClick={(event) => {
        choose(name);
        onClick?.(event);
      }}
      {...rest}
    >
      <span className="row" style={indented(depth)}>
        <Icon />
        <span className="clipped">{label}</span>
        {tone === "bad" && <span className="unseen">{t("Failed")}</span>}
      </span>
      <span className="track">
        {from <= to && <i style={{ left: `${(100 * from) / total}%`, width: `${(100 * (to - from)) / total}%` }} />}
      </span>
      <small>{cost(spent)}</small>
    </button>
  );
}

const indented = (depth: number) => ({ paddingLeft: depth && 8 + 14 * depth });

function Nodes({ nodes, depth }: { nodes: NodeRow[]; depth: number }) {
  return nodes.map((node) => (
    <li key={node.key}>
      <Row
        name={node.key}
        icon={iconOf(node.kind)}
        label={titleOfRow(node)}
        title={node.id}
        spent={node}
        depth={depth}
        steps={stepsUnder({ nodes: [node] })}
        tone={node.port === "error" ? "bad" : ""}
      />
      <ul>
        <Steps steps={node.steps} depth={depth + 1} />
        {node.rounds.length > 0 && <Rounds rounds={node.rounds} depth={depth + 1} />}
      </ul>
    </li>
  ));
}

function Steps({ steps, depth }: { steps: Step[]; depth: number }) {
  return steps.map((step) => {
    const [icon, label] = labelOf(step);
    const tone = step.error && step.outcome !== "done" ? "bad" : step.kind;
    return (
      <li key={step.id}>
        <Row name={step.id} icon={icon} label={label} spent={step} depth={depth} steps={[step]} tone={tone} />
      </li>
    );
  });
}

/** A long loop lists its first and last rounds, and those that failed or have not finished. */
function Rounds({ rounds, depth }: { rounds: Round[]; depth: number }) {
  const [first, setFirst] = useState(AT_EACH_END);
  const isListed = (round: Round, n: number) =>
    n < first || n >= rounds.length - AT_EACH_END || !round.is_finished || hasFailed(round);
  const [left, gap] = [
    rounds.filter((round, n) => !isListed(round, n)),
    rounds.findIndex((round, n) => !isListed(round, n)),
  ];
  return rounds.map((round, n) => (
    <Fragment key={round.key}>
      {n === gap && (
        <li>
          <button className="trace-row" onClick={() => setFirst(gap + MORE_AT_ONCE)}>
            <span className="row" style={indented(depth)}>
              <Ellipsis />
              <span className="clipped">{t("More rounds: {count}", { count: left.length })}</span>
            </span>
          </button>
        </li>
      )}
      {isListed(round, n) && <OneRound round={round} depth={depth} isOneOfFew={rounds.length <= ALL_OPEN_UP_TO} />}
    </Fragment>
  ));
}

function OneRound({ round, depth, isOneOfFew }: { round: Round; depth: number; isOneOfFew: boolean }) {
  const [isOpen, setOpen] = useState(isOneOfFew || !round.is_finished);
  const { chosen } = use(Timeline);
  return (
    <li>
      <Row
        name={round.key}
        icon={isOpen ? ChevronDown : ChevronRight}
        label={nameOf(round)}
        spent={round}
        depth={depth}
        steps={stepsUnder(round)}
        tone={hasFailed(round) ? "bad" : ""}
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen || chosen !== round.key)}
      />
      {isOpen && (
        <ul aria-label={nameOf(round)}>
          <Steps steps={round.steps} depth={depth + 1} />
          <Nodes nodes={round.nodes} depth={depth + 1} />
        </ul>
      )}
    </li>
  );
}
