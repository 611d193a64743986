// What a run's events add up to. workflows/engine/transcript.py does the same sum on the server.

import type { Schema } from "./fields";

export type Status = "queued" | "running" | "waiting" | "succeeded" | "failed" | "cancelled";
export type Rating = "up" | "down" | null;
export type Decision = "approve" | "reject";

export interface Message {
  kind: "message";
  id: string;
  text: string;
  /** It continues the message before it. */
  joins?: true;
  form?: Form;
  citations?: Citation[];
}
/** A passage that a message cites, with a mark such as [1]. */
export interface Citation {
  number: number;
  document: string;
  page: number | null;
  text: string;
  link?: string;
}
export interface StoredFile {
  id: string;
  name: string;
  media_type: string;
  size: number;
}
export interface Labelled {
  label: string;
  value: string;
}
/** How to draw a message in place of its text. */
export interface Form {
  fields?: Labelled[];
  question?: string;
  choices?: string[];
  chart?: ChartData;
}
export interface ChartData {
  type: "bar" | "line" | "pie";
  title: string;
  labels: string[];
  /** A null is a value that is not known. */
  series: { name: string; values: (number | null)[] }[];
}
export interface Question {
  kind: "question";
  id: string;
  question: string;
  choices?: string[];
  form?: Schema;
  fields?: Labelled[];
  state: "open" | "answered" | "rejected" | "dropped";
}
export interface Notice {
  kind: "notice";
  id: string;
  text: string;
  progress: number | null;
}
export interface ToolCard {
  kind: "tool";
  id: string;
  label: string;
  /** The call is not a read. */
  writes?: boolean;
  /** A write's action in plain words. */
  title?: string;
  /** Its tool is hidden from visitors, who are sent no label. */
  hidden?: boolean;
  /** Those that the call gave back. */
  files?: StoredFile[];
  state: "running" | "waiting" | "done" | "failed" | "stopped" | "unsent";
}
export interface Approval {
  kind: "approval";
  id: string;
  title: string;
  fields: Labelled[];
  /** What the server looked up about the call. */
  facts?: Labelled[];
  by?: "user" | "staff";
  state: "open" | "approved" | "rejected" | "dropped";
}
/** Asks the user to connect their account at another service. */
export interface Connect {
  kind: "connection";
  id: string;
  service: string;
  state: "open" | "connected" | "rejected" | "dropped";
}
/** Where something stands in its conversation: a turn's number, and an order within that turn. */
export type Place = [number, number];
/** An item without a place stands at its run's. */
export type Item = (Message | Notice | ToolCard | Approval | Question | Connect) & { place?: Place };

/** Where staff's time with a conversation began, or how it ended. */
export type Mark = "began" | "handed_back" | "timeout" | "silence" | "withdrawn";

/** A message that belongs to no run. */
export interface LoneMessage {
  id: string;
  author: "user" | "assistant" | "staff";
  place: Place;
  parts: { type: string; text?: string; form?: Form }[];
  /** Of the member of staff who wrote it. */
  name?: string;
  /** A message that has this has no parts. */
  handover?: Mark;
  asked_in?: string;
}

export interface Run {
  id: string;
  number: number;
  /** Where it has gone on, if more was said while it waited. */
  place?: Place;
  message: string;
  /** Those that the user attached. */
  files?: StoredFile[];
  status: Status;
  rating?: Rating;
  /** The visitor has pressed Stop. */
  isStopping?: boolean;
  /** It asked for staff, staff stopped it, or its message was written to them. */
  isWithStaff?: boolean;
  items: Item[];
}

export type RunEvent =
  | { type: "run.started" }
  | { type: "run.snapshot"; items: Item[]; place?: Place }
  | { type: "run.waiting"; pending: { id: string }[] }
  | { type: "run.finished"; status: Status }
  | { type: "text.delta"; message_id: string; text: string; joins?: true }
  | { type: "text.form"; message_id: string; form: Form }
  | { type: "text.citations"; message_id: string; citations: Citation[] }
  | { type: "text.reset"; message_id: string }
  | ({ type: "tool.started"; call_id: string } & Pick<ToolCard, "label" | "title" | "writes" | "hidden">)
  | { type: "tool.waiting" | "tool.withdrawn"; call_id: string }
  | { type: "tool.finished"; call_id: string; ok: boolean; sent?: false; files?: StoredFile[] }
  | ({ type: "approval.requested" } & Pick<Approval, "id" | "title" | "fields" | "facts" | "by">)
  | ({ type: "approval.decided"; id: string; decision: Decision } & Partial<
      Pick<Approval, "title" | "fields" | "facts">
    >)
  | ({ type: "question.asked" } & Pick<Question, "id" | "question" | "choices" | "form">)
  | { type: "question.answered"; id: string; fields: Labelled[] | null }
  | { type: "connection.requested"; id: string; service: string }
  | { type: "connection.decided"; id: string; decision: "connected" | "reject" }
  | { type: "notice"; text: string; progress: number | null };

export const isMoving = (run: Run): boolean => run.status === "queued" || run.status === "running";

/** A message that continues the one before it becomes part of that one, unless a card stands between them. */
export function joined(items: Item[]): Item[] {
  const whole: Item[] = [];
  for (const item of items) {
    const last = whole.at(-1);
    if (item.kind === "message" && item.joins && !item.citations && last?.kind === "message" && !last.form) {
      whole[whole.length - 1] = { ...last, text: last.text + item.text };
    } else whole.push(item);
  }
  return whole;
}

export const answerOf = (run: Run): string =>
  run.items
    .filter((item) => item.kind === "message")
    .map(({ text, joins }, number) => (number && !joins ? `\n\n${text}` : text))
    .join("");

export function apply(run: Run, event: RunEvent): Run {
  const status = event.type === "run.finished" ? event.status : event.type === "run.waiting" ? "waiting" : "running";
  const moved = event.type === "run.snapshot" && { place: event.place };
  return { ...run, ...moved, status, items: itemsAfter(run.items, event) };
}

function itemsAfter(items: Item[], event: RunEvent): Item[] {
  const change = (id: string, fields: Partial<Item>) =>
    items.map((item) => (item.id === id ? ({ ...item, ...fields } as Item) : item));
  const without = (id: string) => items.filter((item) => item.id !== id);

  switch (event.type) {
    case "run.snapshot":
      return event.items;
    case "run.waiting":
      return without("notice").map((item) => atRest(item, event.pending, "waiting"));
    case "run.finished":
      return without("notice").map((item) => atRest(item, [], "stopped"));
    case "text.delta": {
      const begun = items.find((item) => item.id === event.message_id);
      return begun?.kind === "message"
        ? change(begun.id, { text: begun.text + event.text })
        : [...items, { kind: "message", id: event.message_id, text: event.text, ...(event.joins && { joins: true }) }];
    }
    case "text.form":
      return [...items, { kind: "message", id: event.message_id, text: "", form: event.form }];
    case "text.citations":
      return change(event.message_id, { citations: event.citations });
    case "text.reset":
      return without(event.message_id);
    case "tool.started": {
      const { call_id: id, label, title, writes, hidden } = event;
      return [...items, { kind: "tool", id, label, title, writes, hidden, state: "running" }];
    }
    case "tool.waiting":
      return change(event.call_id, { state: "waiting" });
    case "tool.withdrawn":
      return without(event.call_id);
    case "tool.finished": {
      const { sent, ok, files } = event;
      return change(event.call_id, {
        state: sent === false ? "unsent" : ok ? "done" : "failed",
        ...(files && { files }),
      });
    }
    case "approval.requested": {
      const { id, title, fields, facts, by } = event;
      return [...items, { kind: "approval", id, title, fields, facts, by, state: "open" }];
    }
    case "approval.decided": {
      // It has a title only if staff changed the arguments, and then tells what was sent.
      const { title, fields, facts } = event;
      const sent = title === undefined ? {} : { title, fields, ...(facts && { facts }) };
      return change(event.id, { state: event.decision === "approve" ? "approved" : "rejected", ...sent });
    }
    case "question.asked": {
      const { id, question, choices, form } = event;
      return [...items, { kind: "question", id, question, choices, form, state: "open" }];
    }
    case "question.answered":
      return change(event.id, { state: event.fields ? "answered" : "rejected", fields: event.fields ?? [] });
    case "connection.requested":
      return [...items, { kind: "connection", id: event.id, service: event.service, state: "open" }];
    case "connection.decided":
      return change(event.id, { state: event.decision === "reject" ? "rejected" : "connected" });
    case "notice": {
      const notice: Notice = { kind: "notice", id: "notice", text: event.text, progress: event.progress };
      return event.text ? [...without("notice"), notice] : without("notice");
    }
    default:
      return items;
  }
}

function atRest(item: Item, pending: { id: string }[], unfinished: ToolCard["state"]): Item {
  if ("state" in item && item.state === "open" && !pending.some(({ id }) => id === item.id)) {
    return { ...item, state: "dropped" };
  }
  if (item.kind === "tool" && (item.state === "running" || item.state === "waiting")) {
    return { ...item, state: unfinished };
  }
  return item;
}
