// Draws a form from a JSON Schema: a kind's config, a tool's arguments, or a workflow's inputs.

import { type ComponentType, useState } from "react";
import { t } from "../../shared/phrases";
import { isText, pick } from "../../shared/translations";
import { changed, type Fields, fieldsOf, listOf, textOf } from "../json";
import { Checkbox, Group, Select, useTyping } from "../ui/Field";
import { Arguments } from "./Arguments";
import { AllConditions, Cases } from "./Cases";
import { Categories } from "./Categories";
import { Duration } from "./Duration";
import { Pairs } from "./Pairs";
import {
  KnowledgeBasePicker,
  KnowledgeToolPicker,
  ModelPicker,
  SpareModelPicker,
  ToolChoice,
  ToolPicker,
  ToolsPicker,
  WorkflowPicker,
} from "./Pickers";
import { resolved } from "./schema";
import { SchemaEditor } from "./SchemaEditor";
import type { WidgetProps } from "./surroundings";
import { Tables } from "./Tables";
import { TextEditor } from "./TextEditor";
import { Translated, TranslatedList } from "./Translated";
import { JsonValue, Lines, NumberValue } from "./Values";
import { WhoseAccount } from "./WhoseAccount";

type Props = WidgetProps & { field: Fields };

const MOST_CHOICES = 50;

const textIn = (mode: "line" | "text" | "python") =>
  function Text({ label, value, field, onChange }: Props) {
    return (
      <TextEditor
        label={label}
        mode={mode}
        value={textOf(value)}
        placeholder={textOf(field.default)}
        onChange={(text) => onChange(text || undefined)}
      />
    );
  };

/** With no fields left, there is no schema: an empty one would still ask a model for JSON. */
function OptionalSchema({ onChange, ...rest }: Props) {
  const isBare = (schema: unknown) => JSON.stringify(schema) === '{"type":"object","properties":{}}';
  return <SchemaEditor {...rest} onChange={(schema) => onChange(isBare(schema) ? undefined : schema)} />;
}

/** One line that is all template gives the whole list. */
function Choices({ label, value, onChange }: Props) {
  const [text, setText] = useTyping(value, (given) => [given ?? []].flat().join("\n"));
  if (listOf(value).some((each) => !isText(each))) return <JsonValue label={label} value={value} onChange={onChange} />;

  function onType(text: string) {
    const typed = text
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
    const next =
      typed.length === 1 && /^\{\{[^{}]*\}\}$/.test(typed[0] ?? "") ? typed[0] : typed.length ? typed : undefined;
    setText(text, next);
    onChange(next);
  }

  return (
    <TranslatedList label={label} mode="line" most={MOST_CHOICES} value={value} onChange={onChange}>
      <TextEditor label={label} mode="text" value={text} onChange={onType} />
    </TranslatedList>
  );
}

function Choice({ label, value, field, onChange }: Props) {
  const isYesOrNo = field.type === "boolean";
  const values = isYesOrNo ? [true, false] : listOf(field.enum);
  const options = values.map((each): [string, string] => [
    textOf(each),
    isYesOrNo ? t(each ? "Yes" : "No") : pick(fieldsOf(field["x-labels"])[textOf(each)]) || textOf(each),
  ]);
  if (field.default == null) options.unshift(["", t("Not set")]);
  return (
    <Select
      label={label}
      value={textOf(value ?? field.default)}
      options={options}
      onChange={(text) => onChange(values.find((each) => textOf(each) === text))}
    />
  );
}

const WIDGETS: Record<string, ComponentType<Props>> = {
  template: textIn("line"),
  prompt: textIn("text"),
  translated: ({ label, value, onChange }) => (
    <Translated label={label} mode="text" value={value} onChange={onChange} />
  ),
  duration: Duration,
  python: textIn("python"),
  pairs: Pairs,
  fields: (props) => <Pairs {...props} keepsTypes />,
  json: JsonValue,
  schema: OptionalSchema,
  model: ModelPicker,
  spare_model: SpareModelPicker,
  workflow: WorkflowPicker,
  choices: Choices,
  tool: ToolPicker,
  tools: ToolsPicker,
  tool_choice: ToolChoice,
  knowledge_base: KnowledgeBasePicker,
  knowledge_tool: KnowledgeToolPicker,
  arguments: Arguments,
  cases: Cases,
  conditions: AllConditions,
  categories: Categories,
  tables: Tables,
  account: WhoseAccount,
};

function Control(props: Props) {
  const { field } = props;
  const named = textOf(field["x-widget"]);
  const Widget = Object.hasOwn(WIDGETS, named) ? WIDGETS[named] : undefined;
  if (Widget) return <Widget {...props} />;
  if (field.enum || field.type === "boolean") return <Choice {...props} />;
  if (field.type === "number" || field.type === "integer")
    return <NumberValue {...props} placeholder={textOf(field.default)} />;
  if (field.type === "array" && fieldsOf(field.items).type === "string") return <Lines {...props} />;
  if (field.type !== "string") return <JsonValue {...props} />;
  return (
    <TextEditor
      label={props.label}
      mode="line"
      value={textOf(props.value)}
      placeholder={textOf(field.default)}
      onChange={(text) => props.onChange(text || undefined)}
    />
  );
}

interface FormProps {
  schema: Fields;
  value: Fields;
  /** Whether the schema is a kind's, which refuses a field that it does not know. */
  isOurs?: boolean;
  onChange: (value: Fields, field: string) => void;
}

export function SchemaForm({ schema, value, isOurs, onChange }: FormProps) {
  const fields = Object.entries(fieldsOf(schema.properties)).map(
    ([name, field]) => [name, resolved(schema, field)] as const,
  );

  function draw([name, field]: readonly [string, Fields]) {
    const [label, hint] = [pick(field["x-title"]) || textOf(field.title) || name, textOf(field.description)];
    const set = (next: unknown) => onChange(changed(value, { [name]: next }), name);
    if (field.type === "boolean" && typeof field.default === "boolean") {
      return (
        <Checkbox
          key={name}
          label={label}
          hint={hint}
          checked={Boolean(value[name] ?? field.default)}
          onChange={(event) => set(event.target.checked)}
        />
      );
    }
    return (
      <Group key={name} label={label} hint={hint}>
        <Control label={label} field={field} value={value[name] ?? undefined} onChange={set} />
      </Group>
    );
  }

  const advanced = fields.filter(([, field]) => field["x-advanced"]);
  // It opens when one of its fields gets a value, as from a pasted cURL, and stays open while that field is emptied.
  const [isOpen, setOpen] = useState(false);
  if (!isOpen && advanced.some(([name]) => name in value)) setOpen(true);
  const unknown = isOurs ? Object.keys(value).filter((name) => !fields.some(([known]) => known === name)) : [];
  return (
    <>
      {fields.filter(([, field]) => !field["x-advanced"]).map(draw)}
      {unknown.map((name) => draw([name, { description: t("This field is not known. Empty it to remove it.") }]))}
      {advanced.length > 0 && (
        <details open={isOpen}>
          <summary>{t("More settings")}</summary>
          <div className="stack">{advanced.map(draw)}</div>
        </details>
      )}
    </>
  );
}
