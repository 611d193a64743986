// Keeps the Inbox's queries fresh on every page of the builder. The socket only says when to read them again.

import { useEffect } from "react";
import { Connection } from "../../chat/connection";
import { queries, useGet, useRights } from "../api";

type Part = "list" | "conversation";

/** For where no socket gets through, for news that was lost, and for claims, which lapse without any. */
export const CHECK_EVERY_MS = 15_000;

const ROUTES: Record<Part, string[]> = { list: ["/inbox", "/inbox/news"], conversation: ["/inbox/{conversation_id}"] };
const reading = new Map<string, { isStale: boolean }>();

/** A reading under way is left to finish and then repeated, so a busy Inbox on a slow line still gets its answers. */
async function readAgain(route: string): Promise<void> {
  const underWay = reading.get(route);
  if (underWay) return void (underWay.isStale = true);
  const state = { isStale: true };
  reading.set(route, state);
  while (state.isStale) {
    state.isStale = queries.isFetching({ queryKey: [route] }) > 0;
    await queries.invalidateQueries({ queryKey: [route] }, { cancelRefetch: false });
  }
  reading.delete(route);
}

let watched: string | undefined;
let isOpen = false;
const hello = () => ({ type: "hello", conversation: watched });
const connection = new Connection<{ type: string; stale: Part[] }>("inbox", {
  hello,
  onLost: () => (isOpen = false),
  onMessage({ stale }) {
    if (!isOpen && watched) connection.send(hello()); // it may have been opened since the first hello
    isOpen = true;
    stale.flatMap((part) => ROUTES[part]).forEach(readAgain);
  },
});

export function useInboxSocket(): void {
  useEffect(() => {
    connection.open();
    return () => {
      isOpen = false;
      connection.close();
    };
  }, []);
}

export function useWatching(conversation: string): void {
  useEffect(() => {
    watched = conversation;
    if (isOpen) connection.send(hello());
    return () => void (watched = undefined);
  }, [conversation]);
}

/** Undefined for a person who has no Inbox. */
export const useNews = () => useGet("/inbox/news", {}, { enabled: useRights().canDecide, staleTime: Infinity }).data;
