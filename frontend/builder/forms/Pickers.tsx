// Fields that choose among the catalog's tools and models.

import { Eye, Pencil, Plus } from "lucide-react";
import { use, useState } from "react";
import { Link } from "wouter";
import { t } from "../../shared/phrases";
import { useCatalog, useGet, useRights } from "../api";
import { listOf, textOf } from "../json";
import { EffectBadge } from "../tools/EffectBadge";
import { Button, LookButton } from "../ui/Buttons";
import { Select } from "../ui/Field";
import { SurroundingsContext, type WidgetProps } from "./surroundings";

const SEARCH_FROM = 8;

function NoneYet({ of }: { of: "tools" | "models" }) {
  const text = of === "tools" ? t("There are no tools yet.") : t("There are no models yet.");
  return (
    <small>
      {text} {useRights().isAdmin ? <Link href={`/${of}`}>{t("Add one")}</Link> : t("An admin can add one.")}
    </small>
  );
}

/** On the canvas, an admin makes a tool in place. */
function NewTool({ field }: { field: "tool" | "tools" }) {
  const [{ makeTool }, { tools }] = [use(SurroundingsContext), useCatalog()];
  if (!makeTool) return !tools.length && <NoneYet of="tools" />;
  return (
    <div className="row">
      <Button className="quiet small" icon={Plus} onClick={() => makeTool(field)}>
        {t("New tool")}
      </Button>
    </div>
  );
}

function OpenTool({ name }: { name: string }) {
  const [{ openTool }, { isAdmin }] = [use(SurroundingsContext), useRights()];
  const label = isAdmin ? t("Edit the tool {name}", { name }) : t("About the tool {name}", { name });
  return openTool && <LookButton icon={isAdmin ? Pencil : Eye} label={label} onPress={() => openTool(name)} />;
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
  const [names, chosen] = [useCatalog().tools.map(({ name }) => name), textOf(props.value)];
  return (
    <>
      {names.length > 0 && (
        <div className="row">
          <NamePicker {...props} names={names} />
          {names.includes(chosen) && <OpenTool name={chosen} />}
        </div>
      )}
      <NewTool field="tool" />
    </>
  );
}

export function KnowledgeBasePicker(props: WidgetProps) {
  const known = useGet("/knowledge", {}).data?.bases;
  return known?.length === 0 ? (
    <small>
      {t("There are no knowledge bases yet.")} <Link href="/knowledge">{t("Add one")}</Link>
    </small>
  ) : (
    <NamePicker {...props} names={known?.map(({ name }) => name) ?? []} />
  );
}

export function KnowledgeToolPicker({ label, value, onChange }: WidgetProps) {
  const names = useCatalog().tools.flatMap(({ name, kind }) => (kind === "knowledge" ? name : []));
  return (
    <Select
      label={label}
      value={textOf(value)}
      options={[["", t("None")], ...names]}
      onChange={(name) => onChange(name || undefined)}
    />
  );
}

export function ToolsPicker({ label, value, onChange }: WidgetProps) {
  const { tools } = useCatalog();
  const [search, setSearch] = useState("");
  const chosen = listOf(value).map(String);
  const gone = chosen.filter((name) => !tools.some((tool) => tool.name === name));
  // The chosen tools come first, but a row does not jump away from the pointer that ticks it.
  const [wereChosen, setWereChosen] = useState(new Map<string, boolean>());
  const leads = (name: string) => Number(wereChosen.get(name) ?? chosen.includes(name));
  const inOrder = tools.toSorted((one, other) => leads(other.name) - leads(one.name));
  const rows = [...gone.map((name) => ({ name, description: "", group: "", effect: undefined })), ...inOrder];
  const shown = rows.filter(({ name, description, group }) =>
    `${name} ${description} ${group}`.toLowerCase().includes(search.toLowerCase()),
  );
  const names = shown.map(({ name }) => name);
  if (!rows.length) return <NewTool field="tools" />;

  function tick(name: string, isTicked: boolean) {
    setWereChosen(new Map([[name, !isTicked], ...wereChosen]));
    onChange(isTicked ? [...chosen, name] : chosen.filter((each) => each !== name));
  }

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
          <div key={name} className="picker-row">
            <label title={description}>
              <input
                type="checkbox"
                checked={chosen.includes(name)}
                onChange={({ target }) => tick(name, target.checked)}
              />
              <span className="mono">{name}</span>
              {effect && <EffectBadge effect={effect} />}
            </label>
            {effect && chosen.includes(name) && <OpenTool name={name} />}
          </div>
        ))}
      </div>
      <NewTool field="tools" />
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
