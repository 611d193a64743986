/** @jsxImportSource preact */
import type { Inputs } from "./client";

interface Field {
  type?: string | string[];
  title?: string;
  description?: string;
  format?: string;
  enum?: unknown[];
  default?: unknown;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
}
export interface InputsSchema {
  properties?: Record<string, Field>;
  required?: string[];
}

const typeOf = (field: Field) => [field.type].flat().find((type) => type !== "null") ?? "string";
const CONTROLS: Record<string, string> = {
  boolean: "checkbox",
  number: "number",
  integer: "number",
  date: "date",
  email: "email",
  uri: "url",
};

function valueOf(field: Field, text: string | null): unknown {
  const type = typeOf(field);
  if (field.enum) return text ? field.enum[Number(text)] : undefined;
  if (type === "boolean") return text !== null;
  if (!text || type === "string") return text || undefined;
  try {
    return JSON.parse(text);
  } catch {
    return type === "array" ? text.split(/[,，]/).map((item) => item.trim()) : type === "object" ? text : Number(text);
  }
}

interface Props {
  schema: InputsSchema;
  values: Inputs;
  verb: string;
  onDone?: (inputs: Inputs) => void;
}

/** Asks for a schema's fields. The browser checks what it can, and the server the rest. */
export function InputsForm({ schema, values, verb, onDone }: Props) {
  const fields = Object.entries(schema.properties ?? {});

  function submit(event: Event) {
    event.preventDefault();
    const form = new FormData(event.target as HTMLFormElement);
    onDone?.(
      Object.fromEntries(fields.map(([name, field]) => [name, valueOf(field, form.get(name) as string | null)])),
    );
  }

  function control(name: string, field: Field) {
    const [type, value] = [typeOf(field), values[name] ?? field.default];
    const required = schema.required?.includes(name);
    if (field.enum) {
      return (
        <select name={name} required={required}>
          <option />
          {field.enum.map((each, index) => (
            <option value={index} selected={each === value}>
              {String(each)}
            </option>
          ))}
        </select>
      );
    }
    if (type === "boolean") return <input type="checkbox" name={name} defaultChecked={value === true} />;
    const limits = { min: field.minimum, max: field.maximum, minLength: field.minLength, maxLength: field.maxLength };
    const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
    return (
      <input
        type={(CONTROLS[field.format ?? ""] ?? CONTROLS[type] ?? "text") as "text"}
        step={type === "number" ? "any" : 1}
        name={name}
        required={required}
        defaultValue={text}
        {...limits}
      />
    );
  }

  return (
    <form class="inputs" onSubmit={submit}>
      {fields.map(([name, field]) => (
        <label key={name}>
          <span>{field.title ?? name.replace(/_/g, " ")}</span>
          {control(name, field)}
          {field.description && <small>{field.description}</small>}
        </label>
      ))}
      <button class="primary" disabled={!onDone}>
        {verb}
      </button>
    </form>
  );
}
