/** @jsxImportSource preact */
import { useEffect, useRef, useState } from "preact/hooks";
import { plainText } from "./Markdown";
import { isMoving, type Item, type Run } from "./transcript";
import { words } from "./words";

const NOTHING = { key: "", text: "" };
const SPOKEN_BY_MS = 10_000;

function spoken(item: Item): string {
  if (item.kind === "approval" && item.state === "open")
    return `${item.by === "staff" ? words.staff.open : words.open}: ${item.title}`;
  if (item.kind === "tool" && item.state === "waiting") return words.waiting;
  if (item.kind === "question" && item.state === "open") return item.question;
  if (item.kind !== "message") return "";
  if (item.form?.chart) return `${words.chart}: ${item.form.chart.title}`;
  return item.form?.fields?.map(({ label, value }) => `${label}: ${value}`).join("\n") ?? item.text;
}

/** Screen readers hear what is new in a run when it comes to rest: whole messages, and never what a reload brings back. */
export function Announcer({ runs }: { runs: Run[] }) {
  const [news, setNews] = useState(NOTHING);
  const heard = useRef(new Map<string, Set<string>>());

  useEffect(() => {
    for (const run of runs) {
      const known = heard.current.get(run.id);
      const lines = [...run.items.map(spoken), run.status === "failed" ? words.runFailed : ""].filter(Boolean);
      if (isMoving(run)) heard.current.set(run.id, known ?? new Set());
      else heard.current.set(run.id, new Set(lines));
      const fresh = known && !isMoving(run) ? lines.filter((line) => !known.has(line)) : [];
      if (fresh.length) setNews({ key: run.id, text: fresh.join("\n\n") });
    }
  }, [runs]);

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
