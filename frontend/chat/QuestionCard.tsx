/** @jsxImportSource preact */
import { Fields } from "./Cards";
import { InputsForm } from "./InputsForm";
import { Markdown } from "./Markdown";
import { Choices } from "./Said";
import type { Question } from "./transcript";
import { words } from "./words";

/** `onAnswer` gets nothing when they decline. */
export function QuestionCard({ asked, onAnswer }: { asked: Question; onAnswer?: (value?: unknown) => void }) {
  const { question, choices, form, state, fields = [] } = asked;
  return (
    <div class={`card question ${state}`} role="group" aria-label={question}>
      <Markdown text={question} />
      {state === "open" && choices && <Choices choices={choices} onPick={onAnswer} />}
      {state === "open" && form && <InputsForm schema={form} values={{}} verb={words.continue} onDone={onAnswer} />}
      {state === "open" && (
        <button class="decline" disabled={!onAnswer} onClick={() => onAnswer?.()}>
          {words.cancel}
        </button>
      )}
      {state === "answered" && (choices ? <strong>{fields[0]?.value}</strong> : <Fields fields={fields} />)}
      {(state === "rejected" || state === "dropped") && <p class="state">{words.unanswered}</p>}
    </div>
  );
}
