/** @jsxImportSource preact */
import { useEffect, useState } from "preact/hooks";
import { Fields } from "./Cards";
import { Markdown } from "./Markdown";
import type { ChartData, Message } from "./transcript";

/** A message of the assistant's. Without `onPick`, its question has been answered or cannot be just now. */
export function Said({ message: { text, form }, onPick }: { message: Message; onPick?: (choice: string) => void }) {
  if (form?.chart) return <LazyChart chart={form.chart} text={text} />;
  if (form?.fields?.some(({ label }) => label)) {
    return (
      <div class="card answer">
        <Fields fields={form.fields} />
      </div>
    );
  }
  return (
    <>
      <Markdown text={form?.question ?? text} />
      {Boolean(form?.choices?.length) && <Choices choices={form?.choices ?? []} onPick={onPick} />}
    </>
  );
}

/** Until its code has come, or if that fails, the same figures show as a table. */
function LazyChart({ chart, text }: { chart: ChartData; text: string }) {
  const [loaded, setLoaded] = useState<typeof import("./Chart")>();
  useEffect(() => void import("./Chart").then(setLoaded, console.error), []);
  return loaded ? <loaded.default chart={chart} /> : <Markdown text={text} />;
}

export function Choices({ choices, onPick }: { choices: string[]; onPick?: (choice: string) => void }) {
  return (
    <div class="suggestions">
      {choices.map((choice) => (
        <button key={choice} disabled={!onPick} onClick={() => onPick?.(choice)}>
          {choice}
        </button>
      ))}
    </div>
  );
}
