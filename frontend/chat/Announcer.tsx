/** @jsxImportSource preact */
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "../shared/phrases";
import { endingOf } from "./ending";
import { plainText } from "./markup";
import { MARKS, writerOf } from "./staff";
import { isMoving, type Item, type LoneMessage, type Run } from "./transcript";

const NOTHING = { key: "", text: "" };
const SPOKEN_BY_MS = 10_000;

function spoken(item: Item): string {
  if (item.kind === "approval" && item.state === "open")
    return `${item.by === "staff" ? t("Not done yet: our staff have to approve it. You can leave, and see the answer here later.") : t("Needs your approval")}: ${item.title}`;
  if (item.kind === "tool" && item.state === "waiting") return t("Our staff are checking whether this went through.");
  if (item.kind === "question" && item.state === "open") return item.question;
  if (item.kind === "connection" && item.state === "open") return t("Connect {service}", { service: item.service });
  if (item.kind !== "message") return "";
  if (item.form?.chart) return `${t("Chart")}: ${item.form.chart.title}`;
  return item.form?.fields?.map(({ label, value }) => `${label}: ${value}`).join("\n") ?? item.text;
}

function spokenAlone(message: LoneMessage): string {
  const text = message.parts.map((part) => part.text ?? "").join("\n");
  if (message.handover) return MARKS[message.handover];
  return message.author === "staff" ? `${writerOf(message)}: ${text}` : text;
}

interface Props {
  runs: Run[];
  messages: LoneMessage[];
  isSending: boolean;
  isConnected: boolean;
}

/** Screen readers hear what is new in a run when it comes to rest: whole messages, and never what a reload brings back. */
export function Announcer({ runs, messages, isSending, isConnected }: Props) {
  const [news, setNews] = useState(NOTHING);
  const heard = useRef(new Map<string, Set<string>>());
  const wasSending = useRef(false);

  useLayoutEffect(() => {
    for (const run of runs) {
      const isJustSent = wasSending.current && run === runs.at(-1); // a quick run is over before it is seen to move
      const known = heard.current.get(run.id) ?? (isJustSent ? new Set<string>() : undefined);
      const lines = [...run.items.map(spoken), endingOf(run)].filter(Boolean);
      // A run that is resumed may end in the same words, which are then news again.
      heard.current.set(
        run.id,
        new Set(isMoving(run) ? [...(known ?? [])].filter((line) => lines.includes(line)) : lines),
      );
      const fresh = known && !isMoving(run) ? lines.filter((line) => !known.has(line)) : [];
      if (fresh.length) setNews({ key: run.id, text: fresh.join("\n\n") });
    }
    wasSending.current = isSending;
  }, [runs, isSending]);

  const toldAlone = useRef<number>(undefined);
  useLayoutEffect(() => {
    const fresh = messages.slice(toldAlone.current ?? messages.length);
    if (fresh.length) setNews({ key: String(messages.length), text: fresh.map(spokenAlone).join("\n\n") });
    toldAlone.current = isConnected ? messages.length : undefined;
  }, [messages, isConnected]);

  useEffect(() => {
    const timer = setTimeout(() => setNews(NOTHING), SPOKEN_BY_MS); // or reading the page would meet it twice
    return () => clearTimeout(timer);
  }, [news]);

  return (
    <div class="unseen announcer" aria-live="polite">
      <p key={news.key}>{plainText(news.text)}</p>
    </div>
  );
}
