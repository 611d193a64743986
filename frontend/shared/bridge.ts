// What widget.js and the chat in its frame say to each other.

import type { Store } from "./storage";

/** The host keeps the chat's state: a browser that blocks third-party cookies also denies a frame its own storage. */
export interface Stored {
  type: "stored";
  store: Store;
  key: string;
  value: unknown;
}

export type ToChat =
  | Stored
  | { type: "identify"; identity: string | null }
  | { type: "send"; text: string }
  | { type: "leave" }
  | { type: "reset" }
  | { type: "focus" };

/** The ids, which only grow, of the messages that came unasked, such as staff's. `label` is in the chat's language. */
export interface News {
  type: "news";
  ids: number[];
  isWithStaff: boolean;
  label: string;
}

export type ToHost =
  | Stored
  | News
  | { type: "loaded" }
  | { type: "close" }
  | { type: "expired" }
  | { type: "sent"; text: string }
  | { type: "answer"; text: string; status: string; wrote: boolean };
