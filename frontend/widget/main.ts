// widget.js: a button and, once that is pressed, a frame. docs/guides/widget.md describes its attributes and its API.

import type { News, ToChat, ToHost } from "../shared/bridge";
import { inkOn } from "../shared/colors";
import { userIn } from "../shared/identity";
import { keysIn, read, type Store, watch, write } from "../shared/storage";
import styles from "./widget.css?inline";

type Identity = string | null | (() => string | null | Promise<string | null>);
interface Look {
  name: string;
  color: string;
  side: string;
  error?: string;
}

const SHORTEST_TOKEN_LIFE_MS = 3000;
const NEXT_TRY_MS = 5000;
const STORES: Store[] = ["localStorage", "sessionStorage"];
const FILLS_THE_SCREEN = "(max-width: 520px), (max-height: 480px)"; // as in widget.css
const [BUBBLE, CHEVRON] = ["M4 5h16v11H10l-4.5 4v-4H4z", "M6 9l6 6 6-6"];

const script = document.currentScript as HTMLScriptElement;
const { origin } = new URL(script.src);
const { workflow = "", target, identity: written = null } = script.dataset;
const page = `${origin}/chat/${encodeURIComponent(workflow)}`;
const [openKey, resetKey, userKey] = [`open/${workflow}`, `reset/${workflow}`, `user/${workflow}`];

const [seenKey, awaitedKey] = [`seen/${workflow}`, `awaited/${workflow}`];

const host = document.createElement("callboard-chat");
const frame = document.createElement("iframe");
const button = document.createElement("button");
const icon = document.createElementNS("http://www.w3.org/2000/svg", "path");
const badge = document.createElement("span");
const events = new EventTarget();

let identity: Identity = null;
/** Whom this tab last told the others of. */
let user = "";
let lastReset = read("localStorage", resetKey);
let identifiedAt = 0;
/** Counts the requests for a token. The answer to any but the latest may be an earlier user's. */
let requests = 0;
let nextTry: number | undefined;
let isOpen = false;
let isLoaded = false;
/** Messages wait here until the chat knows who would be sending them. */
let outbox: string[] | null = [];
let wantsFocus = false;
let news: News | undefined;

const emit = (type: string, detail?: object) => events.dispatchEvent(new CustomEvent(type, { detail }));

function tell(message: ToChat): void {
  if (isLoaded) frame.contentWindow?.postMessage(message, origin);
}

const isOurs = (key: string) => `${key}/`.startsWith(`chat/${workflow}/`);

function forEachStored(action: (store: Store, key: string) => void): void {
  for (const store of STORES) for (const key of keysIn(store).filter(isOurs)) action(store, key);
}

const handOver = (store: Store, key: string) => tell({ type: "stored", store, key, value: read(store, key) });

function tellOtherTabs(now: string): void {
  if (now !== user) write("localStorage", userKey, (user = now));
}

async function introduce(): Promise<void> {
  const request = ++requests;
  clearTimeout(nextTry);
  if (typeof identity !== "function") tellOtherTabs(userIn(identity));
  if (!isLoaded) return;
  identifiedAt = Date.now();
  try {
    const token = typeof identity === "function" ? await identity() : identity;
    if (request !== requests) return;
    tell({ type: "identify", identity: token });
    tellOtherTabs(userIn(token));
    for (const text of outbox ?? []) tell({ type: "send", text });
    outbox = null;
  } catch (error) {
    if (request !== requests) return;
    console.error(error);
    nextTry = setTimeout(introduce, NEXT_TRY_MS);
    emit("expired");
  }
}

/** A function may take long to say who is there, or never say, so the chat is cleared before it is asked. */
function changeUser(next: Identity, command?: "reset"): void {
  const mayBeAnother =
    typeof next === "function" || typeof identity === "function" || userIn(next) !== userIn(identity);
  if (command || mayBeAnother) {
    tell({ type: command ?? "leave" });
    if (command || identity || !outbox) outbox = [];
  }
  identity = next;
  void introduce();
}

function forgetTheUser(): void {
  lastReset = read("localStorage", resetKey);
  user = "";
  forEachStored((store, key) => store === "sessionStorage" && write(store, key, null));
  changeUser(null, "reset");
}

/** Someone may have signed out in another tab, or in as someone else. */
function followOtherTabs(): void {
  if (read("localStorage", resetKey) !== lastReset) return forgetTheUser();
  if (!user || read("localStorage", userKey) === user) return;
  if (typeof identity !== "function") user = ""; // a guest from here on, which is no news to the others
  changeUser(typeof identity === "function" ? identity : null);
}

/** Shows how many messages came while the chat was closed. Tabs share what has been seen. */
function markUnread(): void {
  if (!news) return;
  const [seen, latest] = [read<number>("localStorage", seenKey) ?? 0, Math.max(0, ...news.ids)];
  if (isOpen && latest > seen) write("localStorage", seenKey, latest);
  const count = isOpen ? 0 : news.ids.filter((id) => id > seen).length;
  write("localStorage", awaitedKey, news.isWithStaff || count > 0 || null);
  if (count === Number(badge.textContent)) return;
  badge.textContent = count ? String(count) : "";
  button.ariaLabel = count ? `${frame.title}. ${news.label}: ${count}` : frame.title;
  emit("unread", { count });
}

const load = () => (frame.src ||= `${page}?widget=${target ? "inline" : "bubble"}`);

function show(wanted: boolean, takesFocus = true): void {
  if (wanted === isOpen || (target && !wanted)) return;
  isOpen = wanted;
  frame.hidden = !wanted;
  load();
  markUnread();
  write("sessionStorage", openKey, (wanted && !target) || null);
  button.ariaExpanded = String(wanted);
  icon.setAttribute("d", wanted ? CHEVRON : BUBBLE);
  wantsFocus = wanted && takesFocus && !target;
  if (wantsFocus) tell({ type: "focus" });
  if (!wanted) button.focus();
  emit(wanted ? "open" : "close");
}

function draw({ name, color, side, error }: Look): void {
  const place = target ? document.querySelector(target) : document.body;
  if (error || !place) throw new Error(error ?? `Nothing on this page matches ${target}.`);
  const root = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet(); // unlike a style element, no content security policy forbids it
  sheet.replaceSync(
    `${styles}*{--edges:${side === "left" ? "20px auto" : "auto 20px"}}button{background:${color};color:${inkOn(color)}}`,
  );
  root.adoptedStyleSheets = [sheet];
  const picture = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const drawn = {
    viewBox: "0 0 24 24",
    width: "26",
    fill: "none",
    stroke: "currentColor",
    "stroke-width": "2",
    "stroke-linejoin": "round",
  };
  for (const [attribute, value] of Object.entries(drawn)) picture.setAttribute(attribute, value);
  picture.append(icon);
  button.append(picture, badge);
  frame.title = button.ariaLabel = name;
  host.className = target ? "inline" : "bubble";
  root.append(frame, ...(target ? [] : [button]));
  place.append(host);
  if (target || (read("sessionStorage", openKey) && !matchMedia(FILLS_THE_SCREEN).matches)) show(true, false);
  if (read("localStorage", awaitedKey)) load(); // unseen, so that staff's answer reaches a visitor who has gone to another page
  emit("ready");
}

addEventListener("message", ({ source, origin: from, data }: MessageEvent<ToHost>) => {
  if (source !== frame.contentWindow || from !== origin) return;
  if (data.type === "loaded") {
    isLoaded = true;
    forEachStored(handOver);
    if (wantsFocus) tell({ type: "focus" });
    wantsFocus = false;
    void introduce();
  } else if (data.type === "stored") {
    write(data.store, data.key, data.value);
  } else if (data.type === "news") {
    news = data;
    markUnread();
  } else if (data.type === "close") {
    show(false);
  } else if (
    data.type === "expired" &&
    typeof identity === "function" &&
    Date.now() - identifiedAt > SHORTEST_TOKEN_LIFE_MS
  ) {
    void introduce();
  } else {
    emit(data.type, data);
  }
});

const api = {
  open: () => show(true),
  close: () => show(false),
  send(text: string) {
    show(true);
    if (outbox) outbox.push(String(text));
    else tell({ type: "send", text: String(text) });
  },
  identify(given: Identity) {
    if (identity && typeof given === "function") tellOtherTabs(""); // it may be someone else, and they must not wait
    changeUser(given);
  },
  reset() {
    forEachStored((store, key) => write(store, key, null)); // at once, as signing out may leave the page
    write("localStorage", resetKey, Date.now()); // for the other tabs
    for (const key of [userKey, seenKey, awaitedKey]) write("localStorage", key, null);
    forgetTheUser();
  },
  on(type: string, listener: (detail: unknown) => void) {
    const hear = (event: Event) => listener((event as CustomEvent).detail);
    events.addEventListener(type, hear);
    return () => events.removeEventListener(type, hear);
  },
};

if ("Callboard" in window) throw new Error("Callboard: the tag is on this page twice.");
Object.assign(window, { Callboard: api });
Object.assign(frame, { hidden: true, allow: "clipboard-write" });
Object.assign(button, { onclick: () => show(!isOpen), ariaExpanded: "false" });
icon.setAttribute("d", BUBBLE);
watch((key) => (isOurs(key) ? handOver("localStorage", key) : [resetKey, userKey].includes(key) && followOtherTabs()));
watch((key) => key === seenKey && markUnread());
addEventListener("pageshow", ({ persisted }) => persisted && followOtherTabs()); // Back may bring a page as it was left
addEventListener("focusin", (event) => {
  if (isOpen && !target && event.target !== host && matchMedia(FILLS_THE_SCREEN).matches) frame.focus();
});
changeUser(written);

const pageIsParsed = new Promise((resolve) =>
  document.readyState === "loading" ? addEventListener("DOMContentLoaded", resolve) : resolve(0),
);
Promise.all([fetch(`${page}/bubble?origin=${encodeURIComponent(location.origin)}`), pageIsParsed])
  .then(async ([response]) => draw(await response.json()))
  .catch((error: Error) => console.error(`Callboard: ${error.message}`));
