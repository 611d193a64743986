/** @jsxImportSource preact */
// Loaded only when a chart is shown. The figures are also in a table, so nothing rests on colour or on sight.

import { language } from "../shared/language";
import type { ChartData } from "./transcript";
import { words } from "./words";

// Okabe and Ito's colours, which people with any colour blindness can tell apart.
const COLORS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a900", "#8c8c8c"];
const DASHES = ["", "6 3", "2 3", "9 3 2 3", "1 5", "12 4"];
const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [340, 200, 44, 8, 24];
const LABELS_SHOWN = 5;

const exact = new Intl.NumberFormat(language, { maximumSignificantDigits: 15 }).format;
const brief = new Intl.NumberFormat(language, { notation: "compact", maximumSignificantDigits: 3 }).format;
const share = new Intl.NumberFormat(language, { style: "percent" }).format;

/** Round values that span all the others, and zero: a bar that began elsewhere would mislead. */
export function ticksFor(values: number[]): number[] {
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const rough = Math.max((high - low || 1) / 4, 1e-12);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((each) => each * unit >= rough) ?? 10);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(Math.ceil(high / step) - first, 1) + 1 }, (_, index) => (first + index) * step);
}

export default function Chart({ chart }: { chart: ChartData }) {
  const { type, title, labels, series } = chart;
  const values = (series[0]?.values ?? []).map((value) => value ?? 0);
  const total = values.reduce((sum, value) => sum + value, 0);
  const legend =
    type === "pie"
      ? labels.map((label, at) => `${label} ${share((values[at] ?? 0) / total)}`)
      : series.map(({ name }) => name);
  return (
    <figure class="card chart">
      <figcaption>{title}</figcaption>
      <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img" aria-label={`${words.chart}: ${title}`}>
        {type === "pie" ? <Pie parts={values.map((value) => value / total)} /> : <Plot chart={chart} />}
      </svg>
      <ul>
        {legend.map((name, at) => (
          <li>
            <i style={{ background: COLORS[at] }} />
            {name}
          </li>
        ))}
      </ul>
      <details class="markdown">
        <summary>{words.figures}</summary>
        <div class="table" tabIndex={0}>
          <table>
            <tr>
              <td />
              {series.map(({ name }) => (
                <th scope="col" class="right">
                  {name}
                </th>
              ))}
            </tr>
            {labels.map((label, at) => (
              <tr>
                <th scope="row" class="left">
                  {label}
                </th>
                {series.map(({ values: { [at]: value = null } }) => (
                  <td class="right">{value === null ? "–" : exact(value)}</td>
                ))}
              </tr>
            ))}
          </table>
        </div>
      </details>
    </figure>
  );
}

function Pie({ parts }: { parts: number[] }) {
  const before = (at: number) => parts.slice(0, at).reduce((sum, part) => sum + part, 0);
  return (
    <g transform={`translate(${WIDTH / 2} ${HEIGHT / 2}) rotate(-90)`} fill="none" stroke-width="48">
      {parts.map((part, at) => (
        <circle
          r="68"
          pathLength={1}
          stroke={COLORS[at]}
          stroke-dasharray={`${part} 1`}
          stroke-dashoffset={-before(at)}
        />
      ))}
    </g>
  );
}

/** A line breaks where a value is not known. */
const joins = (values: (number | null)[], at: number) => (typeof values[at - 1] === "number" ? "L" : "M");

function Plot({ chart: { type, labels, series } }: { chart: ChartData }) {
  const ticks = ticksFor(series.flatMap(({ values }) => values.filter((value) => value !== null)));
  const [low = 0, high = 1] = [ticks[0], ticks.at(-1)];
  const y = (value: number) => TOP + ((high - value) / (high - low)) * (HEIGHT - TOP - BOTTOM);
  const slot = (WIDTH - LEFT) / labels.length;
  const x = (at: number) => LEFT + slot * (at + 0.5);
  const [bar, every] = [(slot * 0.7) / series.length, Math.ceil(labels.length / LABELS_SHOWN)];
  const fitted = (label: string) => {
    const room = Math.floor((slot * every) / (/[^ -ɏ]/.test(label) ? 11 : 6.2));
    return [...label].length > room ? `${[...label].slice(0, room - 1).join("")}…` : label;
  };
  return (
    <>
      {ticks.map((tick) => (
        <>
          <line x1={LEFT} x2={WIDTH} y1={y(tick)} y2={y(tick)} />
          <text x={LEFT - 6} y={y(tick) + 4} text-anchor="end">
            {brief(tick)}
          </text>
        </>
      ))}
      {labels.map(
        (label, at) =>
          at % every === 0 && (
            <text x={x(at)} y={HEIGHT - 6} text-anchor="middle">
              {fitted(label)}
            </text>
          ),
      )}
      {series.map(({ values }, number) => (
        <g fill={COLORS[number]}>
          {type === "line" && (
            <path
              d={values.map((value, at) => (value === null ? "" : `${joins(values, at)}${x(at)},${y(value)}`)).join("")}
              fill="none"
              stroke={COLORS[number]}
              stroke-width="2"
              stroke-dasharray={DASHES[number]}
            />
          )}
          {values.map((value, at) => {
            if (value === null) return null;
            const tip = <title>{`${labels[at]}: ${exact(value)}`}</title>;
            return type === "line" ? (
              <circle cx={x(at)} cy={y(value)} r={Math.min(3, slot / 3)}>
                {tip}
              </circle>
            ) : (
              <rect
                x={x(at) + bar * (number - series.length / 2)}
                y={y(Math.max(value, 0))}
                width={bar}
                height={Math.abs(y(value) - y(0))}
              >
                {tip}
              </rect>
            );
          })}
        </g>
      ))}
    </>
  );
}
