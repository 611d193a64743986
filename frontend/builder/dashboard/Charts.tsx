import { useEffect, useRef } from "react";
import { drawChart, erase } from "../../chat/embedding";
import type { ChartData } from "../../chat/transcript";
import { language } from "../../shared/language";
import { t } from "../../shared/phrases";
import type { Api } from "../api";

const HOUR = 3600;
const hours = new Intl.DateTimeFormat(language, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const days = new Intl.DateTimeFormat(language, { month: "numeric", day: "numeric" });

type Line = [name: string, pick: (figures: Api["Figures"]) => number | null];

const percent = ({ count, of }: Api["Share"]) => (of ? (100 * count) / of : null);

const CHARTS: [title: string, ChartData["type"], ...Line[]][] = [
  [t("Runs"), "bar", [t("Runs"), ({ runs }) => runs], [t("Failed"), ({ failed }) => failed.count]],
  [t("End-to-end seconds"), "line", ["P50", ({ p50 }) => p50], ["P95", ({ p95 }) => p95], ["P99", ({ p99 }) => p99]],
  [
    t("Calls, in percent"),
    "line",
    [t("Valid at the first try"), (figures) => percent(figures.valid_first_tries)],
    [t("Tool errors"), (figures) => percent(figures.tool_errors)],
  ],
  [t("Tokens"), "bar", [t("Tokens"), ({ tokens }) => tokens.amount]],
  [t("Cost"), "bar", [t("Cost"), ({ cost }) => cost.amount]],
  [
    t("Ratings"),
    "bar",
    [t("Rated good"), ({ rated_up: up }) => (up.of ? up.count : null)],
    [t("Rated bad"), ({ rated_up: up }) => (up.of ? up.of - up.count : null)],
  ],
];

export function Charts({ dashboard: { slots, slot_seconds: width } }: { dashboard: Api["Dashboard"] }) {
  // A day is named by its noon, which a change of the clocks cannot move to another date.
  const labels = slots.map(({ start }) =>
    width === HOUR ? hours.format(Date.parse(start)) : days.format(Date.parse(start) + 12 * HOUR * 1000),
  );
  const charts = CHARTS.map(([title, type, ...lines]) => {
    const series = lines.map(([name, pick]) => ({ name, values: slots.map(({ figures }) => rounded(pick(figures))) }));
    return { title, type, labels, series };
  });
  return (
    <div className="charts">
      {charts
        .filter(({ series }) => series.some(({ values }) => values.some((value) => value !== null)))
        .map((chart) => (
          <Drawn key={chart.title} chart={chart} />
        ))}
    </div>
  );
}

const rounded = (value: number | null) => value && Number(value < 100 ? value.toPrecision(3) : value.toFixed());

function Drawn({ chart }: { chart: ChartData }) {
  const holder = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (holder.current) void drawChart(holder.current, chart);
  }, [chart]);
  useEffect(() => {
    const drawn = holder.current;
    return () => void (drawn && erase(drawn));
  }, []);
  return <div ref={holder} className="chat" />;
}
