import { useNews } from "../inbox/live";

/** The tab's title. It begins with the Inbox's count, so that staff see it from any page and from other tabs. */
export function Title({ children }: { children: string }) {
  const count = useNews()?.count;
  return <title>{`${count ? `(${count}) ` : ""}${children} · Callboard`}</title>;
}
