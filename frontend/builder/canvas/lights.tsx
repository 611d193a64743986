// How a run shows on the canvas, whether it is a test under way or a trace that is played back.

import { Check, Clock, X } from "lucide-react";
import type { Phrase } from "../../shared/phrases";
import type { Api } from "../api";
import { Spinner } from "../ui/Feedback";
import { bypassed, type Drawing, type Wire } from "./drawing";
import { loopsAround } from "./paths";

export interface Light {
  state: "running" | "waiting" | "done" | "failed" | "stopped" | "skipped";
  cost: string;
  port?: string | null;
  /** The state of each tool's latest call, in the order of those calls. */
  tools?: Map<string, Light["state"]>;
  /** For a loop, the round that its body shows. */
  round?: string;
}
/** By the nodes' paths. */
export type Lights = Map<string, Light>;

/** The kinds of step in which a call waits for a person. */
export const FOR_A_PERSON: Api["StepRow"]["kind"][] = ["approval", "staff_approval", "unknown_outcome"];

export const STATES: Record<Light["state"], Phrase> = {
  running: "Running",
  waiting: "Waiting",
  done: "Done",
  failed: "Failed",
  stopped: "Stopped",
  skipped: "Skipped",
};

export function LightIcon({ state }: Pick<Light, "state">) {
  if (state === "running") return <Spinner />;
  return state === "waiting" ? <Clock /> : state === "done" ? <Check /> : state === "skipped" ? null : <X />;
}

export function withCall(light: Light, tool: string, state: Light["state"]): Light {
  const earlier = [...(light.tools ?? [])].filter(([name]) => name !== tool);
  return { ...light, tools: new Map([...earlier, [tool, state]]) };
}

/** Dims the nodes that the run can no longer reach, which once it is over are all that it has not been to. */
export function withSkipped(lights: Lights, { cards, wires }: Drawing, isOver: boolean): Lights {
  const passed = new Set(bypassed(wires, new Map([...lights].map(([path, { port }]) => [path, port ?? null]))));
  const skipped = cards.filter(({ id }) => isOver || [id, ...loopsAround(id)].some((each) => passed.has(each)));
  return new Map([...skipped.map(({ id }): [string, Light] => [id, { state: "skipped", cost: "" }]), ...lights]);
}

export function lit(wire: Wire, lights: Lights): Wire {
  const [from, to] = [lights.get(wire.source), lights.get(wire.target)];
  const wasSkipped =
    from?.state === "skipped" || to?.state === "skipped" || (from?.port && from.port !== wire.data.port);
  return { ...wire, className: wasSkipped ? "skipped" : from && to ? "taken" : "" };
}
