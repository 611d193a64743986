// The values that a node's templates had in a run, as far as its trace tells.

import type { Api } from "../api";
import { type Fields, fieldsOf, isFields, listOf, textOf } from "../json";
import type { Card } from "./drawing";
import { loopsAround, nameOf, pathIn } from "./paths";

const DEEPEST = 4;
const MOST_PATHS = 100;
const IDENTIFIER = /^[\p{L}_][\p{L}\p{N}_]*$/u;

/** A path is such as lookup.result.items[0].name. It is undefined where the values have no such place. */
export const valueAt = (values: unknown, path: string): unknown =>
  path
    .split(/[.[\]]+/)
    .filter(Boolean)
    .reduce<unknown>((value, key) => {
      if (Array.isArray(value)) return /^\d+$/.test(key) ? value[Number(key)] : undefined;
      return isFields(value) && Object.hasOwn(value, key) ? value[key] : undefined;
    }, values);

/** The paths of an object's fields, the shallowest first. They show what a tool gives when it has no schema. */
export function pathsUnder(root: string, value: unknown): string[] {
  const found: [path: string, value: unknown, depth: number][] = [[root, value, 0]];
  for (const [path, each, depth] of found)
    for (const [key, inner] of depth < DEEPEST ? Object.entries(fieldsOf(each)) : [])
      if (found.length <= MOST_PATHS && IDENTIFIER.test(key)) found.push([`${path}.${key}`, inner, depth + 1]);
  return found.slice(1).map(([path]) => path);
}

/** A loop's list is known if it is written out, or is one variable. */
function itemsOf({ items }: Fields, scope: Fields): unknown[] {
  const path = /^\{\{\s*([^\s|]+)\s*\}\}$/.exec(textOf(items))?.[1];
  return listOf(path ? valueAt(scope, path) : items);
}

/** Inside a loop, they are those of its last round. `vars` and `memory` hold what this run set. */
export function scopeAt(id: string, trace: Api["Trace"], cards: Card[], earlier: string[]): Fields {
  const configOf = (path: string) => cards.find((card) => card.id === path)?.data.config ?? {};
  const kept: Record<string, Fields> = { conversation: {}, user: {} };
  const { message, inputs, user, attached: files, conversation_id: conversation } = trace;
  const scope: Fields = { message, inputs, user, files, conversation: { id: conversation } };
  Object.assign(scope, { vars: kept.conversation, memory: kept.user });

  let [rows, around] = [trace.nodes, ""];
  for (const inner of [...loopsAround(id).toReversed(), id]) {
    for (const { id: name, kind, output } of rows.filter((row) => earlier.includes(pathIn(around, row.id)))) {
      scope[name] = output ?? undefined;
      const keep = textOf(configOf(pathIn(around, name)).keep ?? "conversation");
      if (kind === "set") Object.assign(kept[keep] ?? {}, fieldsOf(output).values);
    }
    const rounds = rows.find((row) => row.id === nameOf(inner))?.rounds ?? [];
    const round = rounds.findLast(({ nodes }) => nodes.length);
    if (!round) break;
    const [{ index }, previous] = [round, rounds.find((each) => each.index === round.index - 1)?.result];
    Object.assign(scope, { index, previous, item: itemsOf(configOf(inner), scope)[index] });
    if (inner === id) scope.result = round.result; // a loop's own conditions read it
    [rows, around] = [round.nodes, inner];
  }
  return scope;
}
