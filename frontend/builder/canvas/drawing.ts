// A draft as the canvas holds it, and the edits that can be made to it. Nothing here touches React or the server.

import type { Edge, Node, XYPosition } from "@xyflow/react";
import type { Api } from "../api";
import { withReferencesRenamed, withValueRenamed } from "../forms/references";
import { valuesFor } from "../forms/schema";
import { changed, type Fields, fieldsOf, isFields, listOf, textOf } from "../json";
import { copiesOf, type Note, notesOf, writtenNotes } from "./notes";
import { isInside, loopOf, loopsAround, nameOf, pathIn } from "./paths";

export type Graph = Api["Graph"];
export type Kinds = Map<string, Api["Kind"]>;
/** A loop's body is not in its card's config: its nodes are cards too. The loop's own card is the head of their frame. */
export type Card = Node<{ kind: string; title?: Api["Node"]["title"]; config: Fields; hasBody?: boolean }, "card"> & {
  frame?: { width: number; height: number };
};
type Body = Pick<Graph, "nodes" | "edges">;
export type Wire = Edge<{ port: string }> & { data: { port: string } };
export interface Port {
  node: string;
  port: string;
}
export interface Drawing {
  settings: Omit<Graph, "nodes" | "edges" | "notes">;
  cards: Card[];
  wires: Wire[];
  notes: Note[];
}
type CardsAndWires = Pick<Drawing, "cards" | "wires">;

const RESERVED = ["message", "inputs", "user", "now", "vars", "args", "secrets"];
const GIVEN_BY_LOOPS = ["item", "index", "previous"];
const ORIGIN = { x: 0, y: 0 };

// React Flow puts a handle's id into a CSS selector.
export const handleOf = encodeURIComponent;

export const wire = (source: string, port: string, target: string): Wire => ({
  id: [source, handleOf(port), target].join(":"),
  source,
  target,
  sourceHandle: handleOf(port),
  data: { port },
});

export function freeId(wanted: string, taken: Iterable<string>): string {
  const used = new Set([...taken, ...RESERVED]);
  const stem = wanted.replace(/_\d+$/, "").slice(0, 58);
  let [id, number] = [wanted, 1];
  while (used.has(id)) id = `${stem}_${++number}`;
  return id;
}

/** The names that a node in this graph cannot have: they are reserved or taken, or one node would hide the other. */
export function takenIn(cards: Card[], loop: string): string[] {
  const isNear = ({ id, data }: Card) =>
    loopOf(id) === loop ||
    (!["start", "end"].includes(data.kind) && (isInside(id, loop) || isInside(`${loop}/`, loopOf(id))));
  return [...RESERVED, ...(loop ? GIVEN_BY_LOOPS : []), ...cards.filter(isNear).map(({ id }) => nameOf(id))];
}

/** The server fills in the defaults of a workflow's own nodes and edges, but leaves a body as it was written. */
function bodyIn({ body }: Fields): Body | undefined {
  const { nodes = [], edges = [] } = fieldsOf(body);
  const isANode = (node: unknown) => isFields(node) && /^[^/]+$/.test(textOf(node.id)) && typeof node.kind === "string";
  if (!isFields(body) || !Array.isArray(nodes) || !Array.isArray(edges) || !nodes.every(isANode)) return undefined;
  return {
    nodes: listOf(nodes)
      .map(fieldsOf)
      .map((node) => ({ ...node, id: textOf(node.id), config: fieldsOf(node.config) })),
    edges: listOf(edges)
      .map(fieldsOf)
      .map((edge) => ({ ...edge, port: edge.port ?? "out" })),
  } as Body;
}

/** A node without a position gets NaN, for the layout to fill in. A doubled id, or an edge to nowhere, cannot be drawn. */
export function cardsAndWires({ nodes, edges }: Body, loop: string, corner: XYPosition): CardsAndWires {
  const [names, bodies] = [new Set<string>(), [] as CardsAndWires[]];
  const cards = nodes.map(({ id: written, kind, title, config, position: offset }): Card => {
    const name = names.has(written) ? freeId(written, [...names, ...nodes.map((node) => node.id)]) : written;
    const [id, body] = [pathIn(loop, name), bodyIn(config)];
    const position = { x: corner.x + (offset?.x ?? NaN), y: corner.y + (offset?.y ?? NaN) };
    names.add(name);
    if (!body) return { id, type: "card", position, data: { kind, title, config } };
    bodies.push(cardsAndWires(body, id, position));
    return {
      id,
      type: "card",
      position,
      data: { kind, title, config: changed(config, { body: undefined }), hasBody: true },
    };
  });
  const wires = edges
    .filter(({ from, to }) => names.has(from) && names.has(to))
    .map(({ from, port, to }) => wire(pathIn(loop, from), port, pathIn(loop, to)));
  return {
    cards: [...cards, ...bodies.flatMap((body) => body.cards)],
    wires: [...new Map(wires.map((each) => [each.id, each])).values(), ...bodies.flatMap((body) => body.wires)],
  };
}

export const drawingOf = ({ nodes, edges, notes = [], ...settings }: Graph): Drawing => ({
  settings,
  notes: notesOf(notes),
  ...cardsAndWires({ nodes, edges }, "", ORIGIN),
});

function nodesAndEdges(drawing: Drawing, loop: string, corner: XYPosition): Body {
  return {
    nodes: drawing.cards
      .filter(({ id }) => loopOf(id) === loop)
      .map(({ id, data: { kind, title, config, hasBody }, position }) => ({
        id: nameOf(id),
        kind,
        ...(title && { title }),
        config: hasBody ? { ...config, body: nodesAndEdges(drawing, id, position) } : config,
        position: { x: Math.round(position.x - corner.x), y: Math.round(position.y - corner.y) },
      })),
    edges: drawing.wires
      .filter(({ source }) => loopOf(source) === loop)
      .map(({ source, target, data }) => ({ from: nameOf(source), port: data.port, to: nameOf(target) })),
  };
}

export const graphOf = (drawing: Drawing): Graph => ({
  ...drawing.settings,
  ...nodesAndEdges(drawing, "", ORIGIN),
  notes: writtenNotes(drawing.notes),
});

export function portsOf({ kind, config }: Card["data"], kinds: Kinds): string[] {
  const { schema, ports } = kinds.get(kind) ?? { schema: {}, ports: ["out"] };
  const timeout = kind === "wait" && config.event ? ["timeout"] : [];
  const fixed = kind === "classify" && config.must_choose ? ["error"] : ports;
  return [...new Set([...valuesFor("port", schema, config).map(textOf), ...fixed, ...timeout])];
}

/** Nearest first. */
export function earlierThan(wires: Wire[], id: string): string[] {
  const sources = new Map<string, string[]>();
  for (const { source, target } of wires) sources.set(target, [...(sources.get(target) ?? []), source]);
  const found = new Set(sources.get(id));
  for (const each of found) sources.get(each)?.forEach((source) => found.add(source));
  return [...found];
}

/** The nodes that a run can no longer reach, given the ports that it has taken so far. */
export function bypassed(wires: Wire[], taken: Map<string, string | null>): string[] {
  const found = new Set<string>();
  const isSkipped = ({ source, data }: Wire) => found.has(source) || (taken.get(source) ?? data.port) !== data.port;
  for (let size = -1; size < found.size;) {
    size = found.size;
    const open = new Set(wires.filter((each) => !isSkipped(each)).map(({ target }) => target));
    for (const { target } of wires) if (!open.has(target)) found.add(target);
  }
  return [...found];
}

export function canConnect({ cards, wires }: Drawing, source: string, target: string): boolean {
  const isStart = cards.some(({ id, data }) => id === target && data.kind === "start");
  const isBeside = source !== target && loopOf(source) === loopOf(target);
  return isBeside && !isStart && !earlierThan(wires, source).includes(target);
}

export function connected(drawing: Drawing, from: Port, target: string): Drawing {
  const added = wire(from.node, from.port, target);
  return drawing.wires.some(({ id }) => id === added.id) ? drawing : { ...drawing, wires: [...drawing.wires, added] };
}

export const partsOf = ({ cards, wires, notes }: Drawing): (Card | Wire | Note)[] => [...cards, ...wires, ...notes];

export function selecting(drawing: Drawing, ids: string[]): Drawing {
  const mark = <T extends Card | Wire | Note>(each: T): T =>
    Boolean(each.selected) === ids.includes(each.id) ? each : { ...each, selected: !each.selected };
  return { ...drawing, cards: drawing.cards.map(mark), wires: drawing.wires.map(mark), notes: drawing.notes.map(mark) };
}

export function without(drawing: Drawing, ids: string[]): Drawing {
  const starts = drawing.cards.filter(({ data }) => data.kind === "start").map(({ id }) => id);
  const isNeeded = (id: string) => id === starts.find((start) => loopOf(start) === loopOf(id));
  const gone = new Set(ids.filter((id) => !isNeeded(id)));
  for (const { id } of drawing.cards) if (loopsAround(id).some((loop) => gone.has(loop))) gone.add(id);
  const cards = drawing.cards.filter(({ id }) => !gone.has(id));
  const wires = drawing.wires.filter(({ id, source, target }) => ![id, source, target].some((each) => gone.has(each)));
  const left = { ...drawing, cards, wires, notes: drawing.notes.filter(({ id }) => !gone.has(id)) };
  return partsOf(left).length === partsOf(drawing).length ? drawing : left;
}

/** Wires and comparisons follow a port when it is renamed. A wire goes when its port does. */
export function configured(drawing: Drawing, id: string, config: Fields, kinds: Kinds): Drawing {
  const card = drawing.cards.find((each) => each.id === id);
  if (!card) return drawing;
  const data = { ...card.data, config };
  const [before, after] = [portsOf(card.data, kinds), portsOf(data, kinds)];
  const lost = before.filter((port) => !after.includes(port));
  const renamedTo = before.length === after.length && after.find((port) => !before.includes(port));
  const follow = (each: Wire) =>
    each.source !== id || !lost.includes(each.data.port) ? each : renamedTo ? wire(id, renamedTo, each.target) : [];
  const followed = (other: Card): Card =>
    renamedTo && lost[0] && isInside(other.id, loopOf(id))
      ? {
          ...other,
          data: {
            ...other.data,
            config: withValueRenamed(other.data.config, `${nameOf(id)}.port`, lost[0], renamedTo),
          },
        }
      : other;
  const cards = drawing.cards.map((each) => (each === card ? { ...card, data } : followed(each)));
  return { ...drawing, cards, wires: lost.length ? drawing.wires.flatMap(follow) : drawing.wires };
}

export const titled = (drawing: Drawing, id: string, title: Card["data"]["title"]): Drawing => ({
  ...drawing,
  cards: drawing.cards.map((card) => (card.id === id ? { ...card, data: { ...card.data, title } } : card)),
});

/** Gives cards new paths. A loop takes its body along, and the templates that could read a card follow its new name. */
export function renamed(drawing: Drawing, paths: Map<string, string>): Drawing {
  const ids = new Set(drawing.cards.map(({ id }) => id));
  function pathOf(id: string): string {
    const moved = [id, ...loopsAround(id)].find((each) => paths.has(each));
    return moved ? (paths.get(moved) ?? "") + id.slice(moved.length) : id;
  }
  const meantBy = (reader: string, name: string) =>
    [...loopsAround(reader), ""].map((loop) => pathIn(loop, name)).find((id) => ids.has(id));
  function follow({ id, data }: Card): Card["data"] {
    const read = [...paths].filter(([old]) => meantBy(id, nameOf(old)) === old);
    const names = new Map(read.map(([old, path]) => [nameOf(old), nameOf(path)]));
    return { ...data, config: withReferencesRenamed(data.config, names) };
  }
  return {
    ...drawing,
    cards: drawing.cards.map((card) => ({ ...card, id: pathOf(card.id), data: follow(card) })),
    wires: drawing.wires.map(({ source, target, data }) => wire(pathOf(source), data.port, pathOf(target))),
  };
}

function freePaths(ids: string[], loop: string, others: Card[]): Map<string, string> {
  const [taken, paths] = [takenIn(others, loop), new Map<string, string>()];
  for (const id of ids) {
    const name = freeId(nameOf(id), taken);
    taken.push(name);
    paths.set(id, pathIn(loop, name));
  }
  return paths;
}

/** Moves cards into another graph, without the wires that would cross a frame. Also gives their new ids. */
export function movedTo(drawing: Drawing, ids: string[], loop: string): [Drawing, string[]] {
  const others = drawing.cards.filter((card) => !ids.some((id) => card.id === id || isInside(card.id, id)));
  const paths = freePaths(ids, loop, others);
  const moved = renamed(drawing, paths);
  const wires = moved.wires.filter(({ source, target }) => loopOf(source) === loopOf(target));
  return [{ ...moved, wires }, [...paths.values()]];
}

/** The selected cards and notes, with the bodies of the loops among them, as a drawing of their own. */
export function selection(drawing: Drawing): Drawing {
  const chosen = new Set(
    drawing.cards.filter(({ selected, data }) => selected && data.kind !== "start").map(({ id }) => id),
  );
  const isCarried = (id: string) => loopsAround(id).some((loop) => chosen.has(loop));
  const cards = drawing.cards.filter(({ id }) => chosen.has(id) || isCarried(id));
  const ids = new Set(cards.map(({ id }) => id));
  const wires = drawing.wires.filter(({ source, target }) => ids.has(source) && ids.has(target));
  return movedTo(
    { ...drawing, cards, wires, notes: drawing.notes.filter(({ selected }) => selected) },
    [...chosen].filter((id) => !isCarried(id)),
    "",
  )[0];
}

/** Adds a piece to a graph under ids of its own, with its top left corner at a place, and selects it. */
export function pasted(drawing: Drawing, piece: Drawing, at: XYPosition, loop = ""): Drawing {
  const paths = freePaths(
    piece.cards.map(({ id }) => id).filter((id) => !loopOf(id)),
    loop,
    drawing.cards,
  );
  const { cards, wires } = renamed(piece, paths);
  const corners = [...cards, ...piece.notes].map(({ position }) => position);
  const by = { x: at.x - Math.min(...corners.map(({ x }) => x)), y: at.y - Math.min(...corners.map(({ y }) => y)) };
  const moved = cards.map((card) => ({ ...card, position: { x: card.position.x + by.x, y: card.position.y + by.y } }));
  const notes = copiesOf(piece.notes, by, drawing.notes);
  return selecting(
    {
      ...drawing,
      cards: [...drawing.cards, ...moved],
      wires: [...drawing.wires, ...wires],
      notes: [...drawing.notes, ...notes],
    },
    [...paths.values(), ...notes.map(({ id }) => id)],
  );
}
