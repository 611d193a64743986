// Editors for a value that is not plain text.

import { Plus, X } from "lucide-react";
import { useState } from "react";
import { isFields, listOf, parseJson, pretty, textOf, typed } from "../json";
import { Button, IconButton } from "../ui/Buttons";
import { Invalid, useTyping } from "../ui/Field";
import { t } from "../words";
import type { WidgetProps } from "./surroundings";
import { TextEditor } from "./TextEditor";

function read(text: string): { value: unknown } | { fault: string } {
  try {
    return { value: text.trim() ? parseJson(text) : undefined };
  } catch (error) {
    return { fault: t("Not valid JSON, so this is not saved yet: {reason}", { reason: (error as Error).message }) };
  }
}

export function JsonValue({ label, value, onChange }: WidgetProps) {
  const [text, setText] = useTyping(value, pretty);
  const reading = read(text);

  function onType(next: string) {
    const result = read(next);
    setText(next, "value" in result ? result.value : value);
    if ("value" in result) onChange(result.value);
  }

  return (
    <>
      <TextEditor label={label} mode="json" value={text} onChange={onType} />
      {"fault" in reading && <Invalid>{reading.fault}</Invalid>}
    </>
  );
}

export function NumberValue({ label, value, onChange, placeholder }: WidgetProps & { placeholder?: string }) {
  const [text, setText] = useTyping(value, textOf);
  const isNumber = (each: string) => /^\s*(-?\d*\.?\d+(e[-+]?\d{1,2})?)?\s*$/i.test(each);

  function onType(next: string) {
    const exact = /^-?[1-9]\d*$/.test(next) ? typed(next) : Number(next);
    const number = !isNumber(next) ? value : next.trim() ? exact : undefined;
    setText(next, number);
    onChange(number);
  }

  return (
    <>
      <input
        inputMode="decimal"
        aria-label={label}
        placeholder={placeholder}
        value={text}
        onChange={(event) => onType(event.target.value)}
      />
      {!isNumber(text) && <Invalid>{t("Write a number, such as 12 or 0.5.")}</Invalid>}
    </>
  );
}

/** A list, with an item on each line. */
export function Lines({
  label,
  value,
  onChange,
  asItem = String,
}: WidgetProps & { asItem?: (line: string) => unknown }) {
  const [text, setText] = useTyping(value, (list) =>
    listOf(list)
      .map((item) => (item === null ? "null" : textOf(item)))
      .join("\n"),
  );

  function onType(next: string) {
    const items = next
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean)
      .map(asItem);
    setText(next, items.length ? items : undefined);
    onChange(items.length ? items : undefined);
  }

  return (
    <textarea
      rows={3}
      aria-label={label}
      placeholder={t("One on each line")}
      value={text}
      onChange={(event) => onType(event.target.value)}
    />
  );
}

type Pair = [name: string, template: string];

/** An object of templates as rows. Anything else, and on request that too, is edited as JSON. */
export function Pairs({ label, value, onChange }: WidgetProps) {
  const [wantsJson, setWantsJson] = useState(false);
  const isFlat = value == null || (isFields(value) && Object.values(value).every((each) => typeof each === "string"));
  const [rows, setRows] = useTyping(value, (fields) => (isFields(fields) ? (Object.entries(fields) as Pair[]) : []));
  const names = rows.map(([name]) => name.trim()).filter(Boolean);

  function change(next: Pair[]) {
    const named = next.filter(([name]) => name.trim()).map(([name, template]) => [name.trim(), template]);
    const fields = named.length ? Object.fromEntries(named) : undefined;
    setRows(next, fields);
    onChange(fields);
  }

  if (wantsJson || !isFlat) {
    return (
      <>
        <JsonValue
          label={label}
          value={value}
          onChange={(next) => {
            setWantsJson(true);
            onChange(next);
          }}
        />
        {isFlat && (
          <div className="row">
            <Button className="quiet small" onClick={() => setWantsJson(false)}>
              {t("Edit as rows")}
            </Button>
          </div>
        )}
      </>
    );
  }
  return (
    <div className="stack tight" role="group" aria-label={label}>
      {rows.map(([name, template], index) => (
        <div key={index} className="pair">
          <input
            className="mono"
            aria-label={t("Name")}
            placeholder={t("Name")}
            value={name}
            onChange={(event) => change(rows.with(index, [event.target.value, template]))}
          />
          <TextEditor
            label={t("Value")}
            mode="line"
            value={template}
            onChange={(text) => change(rows.with(index, [name, text]))}
          />
          <IconButton icon={X} label={t("Remove")} onClick={() => change(rows.toSpliced(index, 1))} />
        </div>
      ))}
      {new Set(names).size < names.length && <Invalid>{t("Two rows have the same name.")}</Invalid>}
      <div className="row">
        <Button className="quiet small" icon={Plus} onClick={() => setRows([...rows, ["", ""]], value)}>
          {t("Add")}
        </Button>
        <Button className="quiet small" onClick={() => setWantsJson(true)}>
          {t("Edit as JSON")}
        </Button>
      </div>
    </div>
  );
}
