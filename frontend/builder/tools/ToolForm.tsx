import { type ComponentProps, useState } from "react";
import { t } from "../../shared/phrases";
import { useCatalog, useGet } from "../api";
import { inFormWords } from "../forms/findings";
import { withReferencesRenamed } from "../forms/references";
import { SchemaEditor } from "../forms/SchemaEditor";
import { SchemaForm } from "../forms/SchemaForm";
import { SurroundingsContext } from "../forms/surroundings";
import { Translated } from "../forms/Translated";
import { NumberValue } from "../forms/Values";
import { changed, type Fields, fieldsOf, textOf } from "../json";
import { Segments } from "../ui/Buttons";
import { Checkbox, Field, Group, Input } from "../ui/Field";
import { Section } from "../ui/Page";
import { withParameters } from "./guards/defaults";
import { Lookups, variablesOf } from "./guards/Lookups";
import { OncePer } from "./guards/OncePer";
import { Sources } from "./guards/Sources";
import { Approval, Audience, canRetry, Rules, withEffect } from "./Safety";

interface Props {
  tool: Fields;
  isNew: boolean;
  newSecrets: string[];
  guarding: ComponentProps<typeof Sources>;
  onChange: (tool: Fields) => void;
}

const RARER_FIELDS = {
  properties: {
    result: {
      title: t("What the model gets"),
      description: t("A template over result. Leave it empty for the whole response."),
      "x-widget": "json",
    },
    output_schema: {
      title: t("Fields of the response"),
      description: t("A response that does not fit is an error."),
      "x-widget": "schema",
    },
    rate_limit: {
      title: t("Rate limit for each user"),
      description: t("Such as 5/minute or 100/day."),
      type: "string",
    },
    group: { title: t("Group"), description: t("A node with many tools can pick them by group."), type: "string" },
    priority: {
      title: t("Priority"),
      description: t("Among many tools, each point moves it up one place."),
      type: "integer",
      default: 0,
    },
    always_offered: { title: t("Always offer it, however many tools a node has"), type: "boolean", default: false },
    repeatable: { title: t("A model may make the same call twice in one run"), type: "boolean", default: false },
  },
};

const TITLES = {
  properties: {
    name: { title: t("Tool name") },
    parameters: { title: t("Parameters") },
    effect: { title: t("Effect") },
    confirm: { title: t("Who approves a call") },
    confirm_when: { title: t("Only when a condition holds") },
    rules: { title: t("Rules") },
    taken_from: { title: t("Where each value must come from") },
    facts: { title: t("Facts to look up first") },
    once_per: { title: t("Do it only once for each") },
    only_for: { title: t("Who may use it") },
    title: { title: t("Approval card") },
    label: { title: t("Status card") },
    timeout: { title: t("Timeout in seconds") },
    retries: { title: t("Retries") },
    ...RARER_FIELDS.properties,
  },
};

/** Gives a function that names a finding's field as this form does. */
export function useFormWords(tool: Fields): (finding: string) => string {
  const schema = useCatalog().tool_kinds.find(({ kind }) => kind === tool.kind)?.schema;
  return (finding) => {
    const inConfig = finding.replace(/^config(: |：)/, "");
    return inFormWords(inConfig, inConfig === finding ? TITLES : schema);
  };
}

export function ToolForm({ tool, isNew, newSecrets, guarding, onChange }: Props) {
  const [{ tool_kinds: kinds, variables: env }, { data: stored = [] }] = [useCatalog(), useGet("/secrets", {})];
  const effects: string[] = kinds.find(({ kind }) => kind === tool.kind)?.effects ?? [];
  const set = (fields: Fields) => onChange(changed(tool, fields));
  const [config, effect] = [fieldsOf(tool.config), textOf(tool.effect ?? effects[0])];
  const parameters = Object.entries(fieldsOf(fieldsOf(tool.parameters).properties));
  const variables = {
    ...Object.fromEntries(parameters.map(([name, schema]) => [`args.${name}`, schema])),
    "user.id": {},
    now: {},
    ...Object.fromEntries(env.map((name) => [`env.${name}`, {}])),
  };
  const withFacts = { ...variables, ...variablesOf(tool.facts) };
  const secrets = Object.fromEntries(
    [...newSecrets, ...stored.map(({ name }) => name)].map((name) => [`secrets.${name}`, {}]),
  );
  const [otherConfigs, keepConfigs] = useState<Record<string, unknown>>({});

  function setConfig(next: Fields, field: string) {
    const becomesAWrite = field === "method" && effect === "read" && !["GET", "HEAD"].includes(textOf(next.method));
    set({ config: next, ...(becomesAWrite ? withEffect(tool, "write") : {}) });
  }

  function setKind(to: string) {
    const configs = { ...otherConfigs, [textOf(tool.kind)]: config };
    keepConfigs(configs);
    const { starter, effects: allowed = [] } = kinds.find(({ kind }) => kind === to) ?? {};
    set({ kind: to, config: configs[to] ?? starter, ...withEffect({ ...tool, kind: to }, allowed[0] ?? effect) });
  }

  function renameParameter(renamed: Fields, from: string, to: string) {
    const followed = withReferencesRenamed(tool, new Map([[`args.${from}`, `args.${to}`]]));
    onChange(withParameters(followed, renamed, [from, to]));
  }

  return (
    <>
      <Section title={t("What it is")}>
        {isNew && (
          <Input
            label={t("Tool name")}
            className="mono"
            placeholder="get_order"
            required
            maxLength={128}
            value={textOf(tool.name)}
            onChange={(event) => set({ name: event.target.value.trim() || undefined })}
          />
        )}
        <Field label={t("What it does, and when to use it")}>
          <textarea
            rows={2}
            value={textOf(tool.description)}
            onChange={(event) => set({ description: event.target.value || undefined })}
          />
        </Field>
      </Section>
      <Section title={t("Parameters")}>
        <SchemaEditor
          label={t("Parameters")}
          value={tool.parameters}
          onChange={(parameters) => onChange(withParameters(tool, parameters))}
          onRename={renameParameter}
        />
      </Section>
      <Section title={t("What it runs")}>
        {isNew && (
          <Segments
            label={t("Kind")}
            value={textOf(tool.kind)}
            options={kinds
              .toSorted((one, other) => Number(other.kind === "http") - Number(one.kind === "http"))
              .map(({ kind, title }): [string, string] => [kind, title])}
            onChange={setKind}
          />
        )}
        <SurroundingsContext value={{ variables: { ...variables, ...secrets }, config }}>
          <SchemaForm
            key={textOf(tool.kind)}
            isOurs
            schema={kinds.find(({ kind }) => kind === tool.kind)?.schema ?? {}}
            value={config}
            onChange={setConfig}
          />
        </SurroundingsContext>
      </Section>
      <Section title={t("Safety")}>
        <SurroundingsContext value={{ variables: withFacts, config }}>
          <Approval tool={{ ...tool, effect }} effects={effects} set={set} />
          <Audience tool={tool} set={set} />
        </SurroundingsContext>
      </Section>
      <Section title={t("Guards")}>
        <Sources {...guarding} />
        <SurroundingsContext value={{ variables, config }}>
          <Lookups tool={tool} onChange={onChange} />
        </SurroundingsContext>
        <SurroundingsContext value={{ variables: withFacts, config }}>
          <Rules tool={tool} set={set} />
        </SurroundingsContext>
        {(effect !== "read" || tool.kind === "workflow" || Boolean(tool.once_per)) && (
          <OncePer paths={guarding.paths} value={tool.once_per} onChange={(paths) => set({ once_per: paths })} />
        )}
      </Section>
      <Section title={t("Display and limits")}>
        <SurroundingsContext value={{ variables: withFacts, config }}>
          <Group label={t("Approval card")} hint={t("The action in plain words. Its arguments are listed under it.")}>
            <Translated
              label={t("Approval card")}
              mode="line"
              placeholder={t("Refund the order")}
              value={tool.title}
              onChange={(title) => set({ title })}
            />
          </Group>
        </SurroundingsContext>
        <SurroundingsContext value={{ variables, config }}>
          <Group label={t("Status card")}>
            <Translated
              label={t("Status card")}
              mode="line"
              placeholder={t("Querying the order…")}
              value={tool.label}
              onChange={(label) => set({ label })}
            />
          </Group>
          <Checkbox
            label={t("Hide the status card from visitors")}
            hint={t("They are still asked for approval, and told if a write took effect in a run that did not finish.")}
            checked={Boolean(tool.hide_card)}
            onChange={({ target }) => set({ hide_card: target.checked || undefined })}
          />
          <Group label={t("Timeout in seconds")}>
            <NumberValue
              label={t("Timeout in seconds")}
              placeholder={tool.kind === "workflow" ? t("No limit") : "15"}
              value={tool.timeout}
              onChange={(timeout) => set({ timeout })}
            />
          </Group>
          {(canRetry({ ...tool, effect }) || Boolean(tool.retries)) && (
            <Group label={t("Retries")} hint={t("When the server is busy or cannot be reached. At most 5.")}>
              <NumberValue
                label={t("Retries")}
                placeholder="0"
                value={tool.retries}
                onChange={(retries) => set({ retries })}
              />
            </Group>
          )}
        </SurroundingsContext>
        <details>
          <summary>{t("More settings")}</summary>
          <SurroundingsContext value={{ variables: { result: {}, ...variables }, config }}>
            <div className="stack">
              <SchemaForm schema={RARER_FIELDS} value={tool} onChange={onChange} />
            </div>
          </SurroundingsContext>
        </details>
      </Section>
    </>
  );
}
