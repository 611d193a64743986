import { type ComponentProps, type ReactNode, useId, useState } from "react";
import { isSame } from "../json";

interface Labels {
  label: string;
  hint?: string;
}

/** Around one native control. */
export function Field({ label, hint, children }: Labels & { children: ReactNode }) {
  return (
    <div className="labelled">
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <small>{hint}</small>}
    </div>
  );
}

/** Around controls that name themselves. */
export function Group({ label, hint, children }: Labels & { children: ReactNode }) {
  return (
    <div className="labelled">
      <span>{label}</span>
      {children}
      {hint && <small>{hint}</small>}
    </div>
  );
}

export function Input({ label, hint, ...rest }: Labels & ComponentProps<"input">) {
  return (
    <Field label={label} hint={hint}>
      <input {...rest} />
    </Field>
  );
}

export function Checkbox({ label, hint, ...rest }: Labels & ComponentProps<"input">) {
  const id = useId();
  return (
    <div className="ticked">
      <label>
        <input type="checkbox" aria-describedby={hint && id} {...rest} />
        {label}
      </label>
      {hint && <small id={id}>{hint}</small>}
    </div>
  );
}

interface SelectProps extends Omit<ComponentProps<"select">, "onChange"> {
  label: string;
  options: (string | [string, string])[];
  onChange?: (value: string) => void;
}

/** A value that is not among the options is shown too, and so is never changed unseen. */
export function Select({ label, options, onChange, ...rest }: SelectProps) {
  const pairs = options.map((each): [string, string] => (typeof each === "string" ? [each, each] : each));
  if (typeof rest.value === "string" && !pairs.some(([value]) => value === rest.value))
    pairs.unshift([rest.value, rest.value]);
  return (
    <select aria-label={label} onChange={(event) => onChange?.(event.target.value)} {...rest}>
      {pairs.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

export const LabelledSelect = ({ hint, ...rest }: SelectProps & Labels) => (
  <Group label={rest.label} hint={hint}>
    <Select {...rest} />
  </Group>
);

/** Says what is wrong, and keeps the form around it from being submitted. */
export function Invalid({ children }: { children: string }) {
  return (
    <small className="invalid" role="alert">
      <input ref={(input) => input?.setCustomValidity(children)} className="unseen" tabIndex={-1} aria-hidden />
      {children}
    </small>
  );
}

/** What is being typed, which may stand for no value yet. It starts afresh when the value changes from outside. */
export function useTyping<Value, Typed>(value: Value, toTyped: (value: Value) => Typed) {
  const [state, setState] = useState({ typed: toTyped(value), of: value });
  if (!isSame(state.of, value)) setState({ typed: toTyped(value), of: value });
  return [state.typed, (typed: Typed, of: Value) => setState({ typed, of })] as const;
}

/** What a template can name. */
export const IDENTIFIER = /^[\p{L}_][\p{L}\p{N}_]*$/u;

interface NameProps {
  /** Just added, and waiting for its real name. */
  isFresh?: boolean;
  label: string;
  value: string;
  faultIn: (name: string) => string | false;
  onChange: (name: string) => void;
}

/** Other things refer to a name, so it changes only when the typing is over. */
export function NameInput({ label, value, isFresh, faultIn, onChange }: NameProps) {
  const [typed, setTyped] = useTyping(value, String);
  const fault = typed !== value && faultIn(typed.trim());
  const commit = () => (fault || typed.trim() === value ? setTyped(value, value) : onChange(typed.trim()));
  return (
    <div className="name-input">
      <input
        className="mono"
        aria-label={label}
        aria-invalid={Boolean(fault)}
        value={typed}
        maxLength={64}
        spellCheck={false}
        onChange={(event) => setTyped(event.target.value, value)}
        autoFocus={isFresh}
        onFocus={(event) => isFresh && event.target.select()}
        onBlur={commit}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.nativeEvent.isComposing) return;
          event.preventDefault();
          if (!fault) commit();
        }}
      />
      {fault && <Invalid>{fault}</Invalid>}
    </div>
  );
}
