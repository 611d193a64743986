// Asks a model for a proposal, and has it correct its mistakes for as long as the server allows.

import { useEffect, useRef, useState } from "react";
import { t } from "../../shared/phrases";
import { type Api, call } from "../api";
import { newKey } from "../once";

/** The draft that is to be changed, as it was saved. */
export type Base = { slug: string; revision: number };

export interface Progress {
  began: number;
  attempt: number;
  attempts?: number;
  problems: string[];
}

export interface Proposed {
  proposal: Api["Proposal"];
  base?: Base;
  /** Whether the model ran out of attempts before it had corrected everything. */
  isFaulty: boolean;
}

interface State {
  progress?: Progress;
  proposed?: Proposed;
  error?: Error;
}

export function useProposing(findBase?: () => Promise<Base>) {
  const [state, setState] = useState<State>({});
  const underWay = useRef<string>(undefined); // the ticket

  async function attempts(ticket: string, request: string, model: string): Promise<Proposed | undefined> {
    const [began, earlier] = [Date.now(), [] as string[]];
    setState({ progress: { began, attempt: 1, problems: [] } });
    const base = await findBase?.();
    let best: Proposed | undefined;
    while (underWay.current === ticket) {
      const body = { ticket, request, model, earlier, slug: base?.slug, revision: base?.revision ?? 0 };
      const { reply, proposal, problems, attempts_left: left } = await call("post", "/proposals", { body });
      if (proposal) best = { proposal, base, isFaulty: problems.length > 0 };
      if (!problems.length || !left) {
        if (best) return best;
        const advice = t("The model wrote nothing usable. Reword the request, or choose a stronger model.");
        throw new Error([advice, ...problems.slice(0, 3)].join("\n"));
      }
      const attempt = earlier.push(reply) + 1;
      if (underWay.current === ticket)
        setState({ progress: { began, attempt, attempts: earlier.length + left, problems } });
    }
  }

  async function ask(request: string, model: string): Promise<void> {
    if (underWay.current) return;
    const ticket = (underWay.current = newKey());
    const outcome = await attempts(ticket, request, model).then(
      (proposed) => ({ proposed }),
      (error: Error) => ({ error }),
    );
    if (underWay.current !== ticket) return;
    underWay.current = undefined;
    setState(outcome);
  }

  function drop(): void {
    stop(underWay);
    setState({});
  }

  useEffect(() => () => stop(underWay), []);
  return { ...state, ask, drop };
}

function stop(underWay: { current?: string }): void {
  const { current: ticket } = underWay;
  underWay.current = undefined;
  // If this is lost, the model only finishes a reply that nobody reads.
  if (ticket) call("delete", "/proposals/{ticket}", { ticket }).catch(() => undefined);
}

export type Proposing = ReturnType<typeof useProposing>;
