// A trace as a row of moments to step through, and the canvas's lights at each of them.

import { t } from "../../shared/phrases";
import type { Api } from "../api";
import type { Wire } from "../canvas/drawing";
import { FOR_A_PERSON, type Light, type Lights, withCall } from "../canvas/lights";
import { isInside, pathIn } from "../canvas/paths";
import { cost } from "../format";

type NodeRow = Api["NodeRow"];
type Step = Api["StepRow"];

/** A round that a moment is in. */
export interface InRound {
  loop: string;
  round: Api["RoundRow"];
  count: number;
}

export interface Moment {
  path: string;
  node: NodeRow;
  step?: Step;
  /** Whether the node has done all that it did. One with a single step has a single moment. */
  isLast: boolean;
  /** The outermost first. */
  rounds: InRound[];
  at: number;
}

/**
 * The moments of one graph, and when the last of them ended. Only steps are timed, so a node is placed after those that
 * lead to it. Parallel branches interleave as they did, but a loop's rounds are shown one after the other.
 */
function momentsIn(
  rows: NodeRow[],
  sources: Map<string, string[]>,
  rounds: InRound[],
  began: number,
): [Moment[], number] {
  const [moments, ends] = [[] as Moment[], new Map<string, number>()];
  for (const node of rows) {
    const path = pathIn(rounds.at(-1)?.loop ?? "", node.id);
    let at = Math.max(began, ...(sources.get(path) ?? []).map((source) => ends.get(source) ?? began));
    let end = at;
    function take(step: Step, within: InRound[], isLast: boolean) {
      at = Math.max(at, Date.parse(step.started_at));
      end = Math.max(end, at, Date.parse(step.started_at) + 1000 * (step.seconds ?? 0));
      moments.push({ path, node, step, isLast, rounds: within, at });
    }
    const isSimple = node.steps.length === 1;
    for (const step of node.steps) take(step, rounds, isSimple);
    for (const round of node.rounds) {
      const within = [...rounds, { loop: path, round, count: node.rounds.length }];
      for (const pause of round.steps) take(pause, within, false);
      const [inner, ended] = momentsIn(round.nodes, sources, within, end);
      for (const each of inner) moments.push(each);
      at = end = ended;
    }
    if (!isSimple) moments.push({ path, node, isLast: true, rounds, at: end });
    ends.set(path, end);
  }
  return [moments, Math.max(began, ...ends.values())];
}

export function momentsOf({ nodes }: Pick<Api["Trace"], "nodes">, wires: Wire[]): Moment[] {
  const sources = new Map<string, string[]>();
  for (const { source, target } of wires) sources.set(target, [...(sources.get(target) ?? []), source]);
  return momentsIn(nodes, sources, [], 0)[0].toSorted((one, other) => one.at - other.at);
}

/** How a node or a step that has no end stands, which is how its run does. */
const UNFINISHED: Record<Api["Status"], Light["state"]> = {
  queued: "running",
  running: "running",
  waiting: "waiting",
  succeeded: "stopped",
  failed: "stopped",
  cancelled: "stopped",
};

const hasFailed = ({ error, outcome }: Step) => Boolean(error) && outcome !== "done";

function stateOfCall(step: Step, status: Api["Status"]): Light["state"] {
  if (hasFailed(step)) return "failed";
  if (step.seconds === null) return UNFINISHED[status];
  return FOR_A_PERSON.includes(step.kind) ? "waiting" : "done";
}

function stateAtItsEnd({ port, steps, rounds }: NodeRow, status: Api["Status"]): Light["state"] {
  if (port) return port === "error" ? "failed" : "done";
  const wasCutShort =
    [...steps, ...rounds].every(({ error }) => !error) && steps.some(({ seconds }) => seconds === null);
  return status === "failed" && !wasCutShort ? "failed" : UNFINISHED[status];
}

export const roundInWords = ({ round, count }: InRound): string =>
  t("Round {number} of {count}", { number: round.index + 1, count: Math.max(count, round.index + 1) });

/** The lights once the moment at this index has happened. A loop's body shows only the round that it has come to. */
export function lightsAt(moments: Moment[], index: number, status: Api["Status"]): Lights {
  const past = moments.slice(0, index + 1);
  const latest = new Map<string, InRound>();
  for (const { rounds } of past) for (const each of rounds) latest.set(each.loop, each);

  const lights: Lights = new Map();
  for (const { path, node, step, isLast, rounds } of past) {
    if (rounds.some(({ loop, round }) => latest.get(loop)?.round !== round)) continue;
    for (const each of rounds) lights.set(each.loop, { state: "running", cost: "", round: roundInWords(each) });
    let light: Light = { cost: "", ...lights.get(path), state: "running" };
    if (step?.tool && (step.kind === "tool" || FOR_A_PERSON.includes(step.kind)))
      light = withCall(light, step.tool, stateOfCall(step, status));
    if (isLast) light = { ...light, state: stateAtItsEnd(node, status), cost: cost(node), port: node.port };
    lights.set(path, light);
  }
  return lights;
}

/** The nearest moment, forwards or backwards, at which a round of some loop begins. */
export function roundFrom(moments: Moment[], index: number, direction: 1 | -1): number | undefined {
  const firsts = new Map<Api["RoundRow"], number>();
  moments.forEach(({ rounds }, at) => rounds.forEach(({ round }) => firsts.has(round) || firsts.set(round, at)));
  const begins = (at: number) => moments[at]?.rounds.some(({ round }) => firsts.get(round) === at);
  for (let at = index + direction; at >= 0 && at < moments.length; at += direction) if (begins(at)) return at;
  return undefined;
}

/** A node's next moment, or else its first. For a loop, the moments of its body count. */
export function momentOfNode(moments: Moment[], index: number, node: string): number {
  const isOfIt = ({ path }: Moment) => path === node || isInside(path, node);
  const next = moments.findIndex((moment, at) => at > index && isOfIt(moment));
  return next < 0 ? moments.findIndex(isOfIt) : next;
}
