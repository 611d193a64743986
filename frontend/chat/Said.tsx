/** @jsxImportSource preact */
import type { ComponentChildren } from "preact";
import { Fields } from "./Cards";
import { LazyChart, LazyCited } from "./lazy";
import { Markdown } from "./Markdown";
import { MARKS, writerOf } from "./staff";
import type { LoneMessage, Message } from "./transcript";

/** A message of the assistant's. Without `onPick`, its question has been answered or cannot be just now. */
export function Said({
  message: { text, form, citations },
  onPick,
}: {
  message: Pick<Message, "text" | "form" | "citations">;
  onPick?: (choice: string) => void;
}) {
  if (citations?.length) return <LazyCited text={text} citations={citations} />;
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

export function LoneSaid({ message, children }: { message: LoneMessage; children?: ComponentChildren }) {
  const { author, parts, handover } = message;
  if (handover)
    return (
      <p class="handover" data-mark={handover}>
        {MARKS[handover]} {children}
      </p>
    );
  return (
    <article class="turn" data-author={author}>
      {author === "staff" && <p class="about">{writerOf(message)}</p>}
      {parts.map(
        ({ text, form }) =>
          text && (author === "user" ? <p class="asked">{text}</p> : <Said message={{ text, form }} />),
      )}
    </article>
  );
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
