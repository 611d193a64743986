// The chat's side of the widget. Only a listed site can be the parent: the page's frame-ancestors sees to that.

import type { ToChat, ToHost } from "../shared/bridge";
import { t } from "../shared/phrases";
import type { Store } from "../shared/storage";
import type { ChatClient, Shelf } from "./client";
import { focusComposer } from "./Composer";
import { writesOf } from "./ending";
import { standingOf } from "./staff";
import { answerOf, isMoving } from "./transcript";

export const tellHost = (message: ToHost): void => parent.postMessage(message, "*");

function onHostMessage(listener: (message: ToChat) => void): void {
  addEventListener("message", ({ source, data }) => source === parent && listener(data));
}

/** A copy of what the host keeps for this chat. */
export function hostsShelf(): Shelf {
  const copy = { localStorage: new Map<string, unknown>(), sessionStorage: new Map<string, unknown>() };
  const watchers: ((key: string) => void)[] = [];
  onHostMessage((message) => {
    if (message.type !== "stored") return;
    copy[message.store].set(message.key, message.value);
    watchers.forEach((watcher) => watcher(message.key));
  });
  return {
    read: <T>(store: Store, key: string) => (copy[store].get(key) ?? null) as T | null,
    write(store, key, value) {
      copy[store].set(key, value);
      tellHost({ type: "stored", store, key, value });
    },
    watch: (watcher) => watchers.push(watcher),
  };
}

export function obeyHost(client: ChatClient): void {
  const waiting: string[] = [];
  const moving = new Set<string>();
  let before = client.state;

  function sendNext() {
    const { connection, unsent, runs } = client.state;
    if (connection === "open" && !unsent && !runs.some(isMoving) && waiting.length) client.send(waiting.shift() ?? "");
  }

  onHostMessage((data) => {
    if (data.type === "identify") client.identify(data.identity);
    if (data.type === "leave") client.leave();
    if (data.type === "focus") focusComposer(document);
    if (data.type === "send") waiting.push(data.text);
    if (data.type === "reset") client.reset();
    sendNext();
  });
  addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && tellHost({ type: "close" }));

  client.subscribe(() => {
    const [was, { connection, unsent, runs, messages, person }] = [before, client.state];
    before = client.state;
    if (person !== was.person) waiting.length = 0;
    if (connection === "signedOut" && was.connection !== connection) tellHost({ type: "expired" });
    if (unsent && unsent !== was.unsent) tellHost({ type: "sent", text: unsent.message });
    if (messages !== was.messages && (connection === "open" || person !== was.person)) {
      // Marks are not counted, but for the one that says that nobody came.
      const news = messages.filter(({ handover }) => !handover || handover === "timeout");
      const { isWithStaff } = standingOf(messages);
      tellHost({ type: "news", ids: news.map(({ id }) => Number(id)), isWithStaff, label: t("New messages") });
    }
    for (const run of runs) {
      // A quick run may be over by the time that it is accepted.
      if (isMoving(run) || (was.unsent && !unsent && run === runs.at(-1) && !client.state.refusal)) moving.add(run.id);
      if (!isMoving(run) && moving.delete(run.id))
        tellHost({ type: "answer", text: answerOf(run), status: run.status, wrote: writesOf(run).length > 0 });
    }
    sendNext();
  });
  tellHost({ type: "loaded" });
}
