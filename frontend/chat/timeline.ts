// The order in which a conversation is drawn. A run that waited while more was said goes on at the bottom.

import { endingOf } from "./ending";
import { isMoving, type Item, type LoneMessage, type Place, type Run } from "./transcript";

/** What a run shows in one place. Most runs have one stretch. */
export interface Stretch {
  key: string;
  place: Place;
  run: Run;
  items: Item[];
  /** It stands below later messages, and not under the message that began the run. */
  isLate: boolean;
  /** The run goes on or ends here. */
  isFinal: boolean;
}

const compare = (one: { place: Place }, other: { place: Place }) =>
  one.place[0] - other.place[0] || one.place[1] - other.place[1];

/** Even a hidden call is shown while staff check whether it went through, or the chat would seem to have hung. */
const isShown = (item: Item) => item.kind !== "tool" || !item.hidden || item.state === "waiting";

export function timeline(runs: Run[], messages: LoneMessage[]): (Stretch | LoneMessage)[] {
  return [...runs.flatMap(stretchesOf), ...messages].sort(compare);
}

function stretchesOf(run: Run): Stretch[] {
  const stretches = new Map<string, Stretch>();
  function at(place: Place): Stretch {
    const isLate = place[1] > 0;
    const key = isLate ? `${run.id}/${place[1]}` : run.id;
    const stretch = stretches.get(key) ?? { key, place, run, items: [], isLate, isFinal: false };
    stretches.set(key, stretch);
    return stretch;
  }

  const latest = run.place ?? [run.number, 0];
  at([run.number, 0]);
  for (const item of run.items.filter(isShown)) at(item.place ?? latest).items.push(item);
  if ((isMoving(run) && !run.isWithStaff) || endingOf(run)) at(latest);
  const inOrder = [...stretches.values()].sort(compare);
  return inOrder.map((stretch) => ({ ...stretch, isFinal: stretch === inOrder.at(-1) }));
}
