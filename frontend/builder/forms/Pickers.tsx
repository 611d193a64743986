// Fields that choose among the catalog's tools and models.

import { use, useState } from "react";
import { Link } from "wouter";
import { useCatalog, useGet, useRights } from "../api";
import { changed, fieldsOf, isFields, listOf, textOf, typed } from "../json";
import { EffectBadge } from "../tools/EffectBadge";
import { Group, Select, useTyping } from "../ui/Field";
import { t } from "../words";
import { isRequired } from "./parameters";
import { SurroundingsContext, type WidgetProps } from "./surroundings";
import { TextEditor } from "./TextEditor";
import { JsonValue } from "./Values";

const SEARCH_FROM = 8;

function NoneYet({ of }: { of: "tools" | "models" }) {
  const text = of === "tools" ? t("There are no tools yet.") : t("There are no models yet.");
  return (
    <small>
      {text} {useRights().isAdmin ? <Link href={`/${of}`}>{t("Add one")}</Link> : t("An admin can add one.")}
    </small>
  );
}

function NamePicker({ label, value, onChange, names }: WidgetProps & { names: string[] }) {
  return (
    <Select
      label={label}
      value={textOf(value)}
      options={value ? names : [["", t("Choose…")], ...names]}
      onChange={onChange}
    />
  );
}

export function ModelPicker(props: WidgetProps) {
  const { models } = useCatalog();
  return models.length ? <NamePicker {...props} names={models} /> : <NoneYet of="models" />;
}

export function SpareModelPicker({ label, value, onChange }: WidgetProps) {
  const { models } = useCatalog();
  return (
    <Select
      label={label}
      value={textOf(value)}
      options={[["", t("None")], ...models]}
      onChange={(name) => onChange(name || undefined)}
    />
  );
}

export function WorkflowPicker(props: WidgetProps) {
  const { data: workflows = [] } = useGet("/workflows", {});
  return <NamePicker {...props} names={workflows.map(({ slug }) => slug)} />;
}

export function ToolPicker(props: WidgetProps) {
  const { tools } = useCatalog();
  return tools.length ? <NamePicker {...props} names={tools.map(({ name }) => name)} /> : <NoneYet of="tools" />;
}

export function ToolsPicker({ label, value, onChange }: WidgetProps) {
  const { tools } = useCatalog();
  const [search, setSearch] = useState("");
  const chosen = listOf(value).map(String);
  const gone = chosen.filter((name) => !tools.some((tool) => tool.name === name));
  const rows = [...gone.map((name) => ({ name, description: "", group: "", effect: undefined })), ...tools];
  const shown = rows.filter(({ name, description, group }) =>
    `${name} ${description} ${group}`.toLowerCase().includes(search.toLowerCase()),
  );
  const names = shown.map(({ name }) => name);
  if (!rows.length) return <NoneYet of="tools" />;
  return (
    <div className="picker" role="group" aria-label={label}>
      {rows.length > SEARCH_FROM && (
        <input
          type="search"
          aria-label={t("Search tools")}
          placeholder={t("Search tools")}
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      )}
      <div>
        {rows.length > SEARCH_FROM && shown.length > 1 && (
          <label>
            <input
              type="checkbox"
              checked={names.every((name) => chosen.includes(name))}
              onChange={({ target }) =>
                onChange(
                  target.checked ? [...new Set([...chosen, ...names])] : chosen.filter((name) => !names.includes(name)),
                )
              }
            />
            {t("All {count}", { count: shown.length })}
          </label>
        )}
        {shown.map(({ name, description, effect }) => (
          <label key={name} title={description}>
            <input
              type="checkbox"
              checked={chosen.includes(name)}
              onChange={({ target }) =>
                onChange(target.checked ? [...chosen, name] : chosen.filter((each) => each !== name))
              }
            />
            <span className="mono">{name}</span>
            {effect && <EffectBadge effect={effect} />}
          </label>
        ))}
      </div>
    </div>
  );
}

export function ToolChoice({ label, value, onChange }: WidgetProps) {
  const own = listOf(use(SurroundingsContext).config.tools).map((name): [string, string] => [
    String(name),
    t("Must call {name} first", { name: String(name) }),
  ]);
  const usual: [string, string][] = [
    ["auto", t("The model decides")],
    ["required", t("Must call a tool first")],
    ["none", t("May call no tool")],
  ];
  return <Select label={label} value={textOf(value ?? "auto")} options={[...usual, ...own]} onChange={onChange} />;
}

export function Arguments({ label, value, onChange }: WidgetProps) {
  const { config } = use(SurroundingsContext);
  const schema = useCatalog().tools.find(({ name }) => name === config.tool)?.parameters;
  const given = fieldsOf(value);
  if (!schema) return <small>{t("Choose a tool first.")}</small>;
  const names = [...new Set([...Object.keys(fieldsOf(schema.properties)), ...Object.keys(given)])];
  if ((value !== undefined && !isFields(value)) || !names.length)
    return <JsonValue label={label} value={value} onChange={onChange} />;
  return (
    <div className="property">
      {names.map((name) => {
        const { type, description } = fieldsOf(fieldsOf(schema.properties)[name]);
        return (
          <Group
            key={name}
            label={isRequired(schema, name) ? name : t("{name} (optional)", { name })}
            hint={textOf(description)}
          >
            <Argument
              label={name}
              isText={[type].flat().includes("string")}
              value={given[name]}
              onChange={(next) => onChange(changed(given, { [name]: next }))}
            />
          </Group>
        );
      })}
    </div>
  );
}

/** 5 is a number where the tool wants one, and text where it wants text. */
function Argument({ label, value, onChange, isText }: WidgetProps & { isText: boolean }) {
  const [text, setText] = useTyping(value, textOf);

  function onType(next: string) {
    const argument = !next ? undefined : isText ? next : typed(next);
    setText(next, argument);
    onChange(argument);
  }

  return <TextEditor label={label} mode="line" value={text} onChange={onType} />;
}
