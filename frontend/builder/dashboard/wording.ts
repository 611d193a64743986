// How each figure is named and written. One with no data is unknown, never 0.

import { language } from "../../shared/language";
import { t } from "../../shared/phrases";
import type { Api } from "../api";
import { duration } from "../format";

export type Figure = NonNullable<Api["Filters"]["figure"]>;

export interface Reading {
  label: string;
  /** Null when it is unknown. */
  value: string | null;
  /** What it was worked out from. */
  sample?: string;
  /** The runs that it leads to, if it is about runs. */
  figure?: Figure;
  /** Set where it counts conversations. */
  view?: "conversations";
}

/** The list of runs says this of what it was asked to show. */
export const RUNS_BEHIND: Record<Figure, string> = {
  all: t("Finished real runs"),
  failed: t("Failed real runs"),
  calling: t("Runs that called a tool"),
  valid: t("Runs with a call that was valid at the first try"),
  invalid: t("Runs with invalid arguments"),
  tool_errors: t("Runs with a tool's error"),
  stopped: t("Runs with a call that a guard stopped"),
  stopped_by_taken_from: t("Runs with a value that had no source"),
  stopped_by_facts: t("Runs with a fact that could not be read"),
  stopped_by_rules: t("Runs with a call that broke a rule"),
  stopped_by_once_per: t("Runs with a call that was already done"),
  slowest: t("Slowest first"),
  tokens: t("Most tokens first"),
  cost: t("Costliest first"),
  rated_up: t("Rated good"),
  rated_down: t("Rated bad"),
  reviewed: t("Reviewed runs"),
  tested: t("Runs of test sets"),
};

export const counted = new Intl.NumberFormat(language, { maximumFractionDigits: 0 }).format;
const money = new Intl.NumberFormat(language, {
  maximumFractionDigits: 2,
  maximumSignificantDigits: 3,
  roundingPriority: "morePrecision",
}).format;
const percent = new Intl.NumberFormat(language, { style: "percent", maximumFractionDigits: 1 }).format;

/** A rare failure is not rounded away. */
function rate({ count, of }: Api["Share"]): string {
  if (count > 0 && count / of < 0.001) return `<${percent(0.001)}`;
  return count < of && count / of > 0.999 ? `>${percent(0.999)}` : percent(count / of);
}

export function share(label: string, figure: Figure | undefined, part: Api["Share"]): Reading {
  if (!part.of) return { label, figure, value: null };
  const sample = t("{count} of {all}", { count: counted(part.count), all: counted(part.of) });
  return { label, figure, value: rate(part), sample };
}

function total(label: string, figure: Figure, { amount, known }: Api["Total"], write: typeof money): Reading {
  if (amount === null) return { label, figure, value: null };
  const values = { each: write(amount / known.count), count: counted(known.count), all: counted(known.of) };
  const sample =
    known.count < known.of ? t("{each} a run, known for {count} of {all}", values) : t("{each} a run", values);
  return { label, figure, value: write(amount), sample };
}

const time = (label: string, seconds: number | null): Reading => ({
  label,
  figure: "slowest",
  value: seconds === null ? null : duration(seconds),
});

export const staffReadings = (staff: Api["StaffFigures"]): Reading[] => [
  share(t("Needed no person"), undefined, staff.without_staff),
  {
    ...time(t("First answer"), staff.first_answer_p50),
    figure: undefined,
    sample: t("median; P95 {time}", { time: duration(staff.first_answer_p95 ?? 0) }),
  },
  share(t("Nobody came"), undefined, staff.unanswered),
];

/** The rest of a share, as the ratings down are of the ratings up. */
export const rest = ({ count, of }: Api["Share"]): Api["Share"] => ({ count: of - count, of });

const GUARDS: [Figure, string][] = [
  ["stopped_by_taken_from", t("Value with no source")],
  ["stopped_by_facts", t("Fact not readable")],
  ["stopped_by_rules", t("Broken rule")],
  ["stopped_by_once_per", t("Already done")],
];

const sum = (numbers: number[]) => counted(numbers.reduce((all, each) => all + each, 0));

export const stoppedByEachGuard = (tools: Api["ToolCalls"][]): Reading[] =>
  GUARDS.map(([figure, label]) => ({ label, figure, value: sum(tools.map(({ stopped }) => stopped[figure] ?? 0)) }));

export const stoppedByAnyGuard = (stopped: Api["ToolCalls"]["stopped"]): Reading => ({
  label: t("Stopped by guards"),
  figure: "stopped",
  value: sum(Object.values(stopped)),
});

export const readingsOf = (figures: Api["Figures"]) => ({
  runs: { label: t("Runs"), figure: "all", value: counted(figures.runs) } satisfies Reading,
  failed: share(t("Failed"), "failed", figures.failed),
  valid: share(t("Valid at the first try"), "valid", figures.valid_first_tries),
  errors: share(t("Tool errors"), "tool_errors", figures.tool_errors),
  p50: time("P50", figures.p50),
  p95: time("P95", figures.p95),
  p99: time("P99", figures.p99),
  tokens: total(t("Tokens"), "tokens", figures.tokens, counted),
  cost: total(t("Cost"), "cost", figures.cost, money),
  rated: share(t("Rated good"), "rated_up", figures.rated_up),
});
