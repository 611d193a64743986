// The draft's `notify`, above the log of what the published workflow has sent.

import { Bell, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { language } from "../../shared/language";
import { t } from "../../shared/phrases";
import { type Api, useCatalog, useRights } from "../api";
import { useEditor, useEditorState } from "../canvas/editor";
import { Arguments } from "../forms/Arguments";
import { SurroundingsContext } from "../forms/surroundings";
import { fieldsOf } from "../json";
import { Button, IconButton } from "../ui/Buttons";
import { Empty, Note } from "../ui/Feedback";
import { Checkbox, Group, LabelledSelect } from "../ui/Field";
import { AddNotification } from "./AddNotification";
import { EVENTS, type EventType, NEEDING_A_PERSON, type Rule, VARIABLES } from "./events";
import { NotificationLog } from "./NotificationLog";
import { argumentsFor } from "./presets";

const MOST = 20;
const KINDS = ["http", "email", "group_chat"];

export function Notifications() {
  const editor = useEditor();
  const rules = useEditorState(({ drawing }) => drawing.settings.notify);
  const hasChanges = useEditorState(({ check }) => check.publish_state.has_changes);
  const tools = useCatalog().tools.filter(({ kind }) => KINDS.includes(kind));
  const [isAdding, setAdding] = useState(false);
  const change = (notify: Rule[]) => editor.editSettings({ notify });
  return (
    <section className="stack" aria-label={t("Notifications")}>
      <div className="row wrap">
        <div className="grow">
          <h2>{t("Notifications")}</h2>
          <p className="muted">{t("Each is sent again until it arrives. Tests and shadow runs send none.")}</p>
        </div>
        {!editor.isReadOnly && (
          <Button icon={Bell} disabled={rules.length >= MOST} onClick={() => setAdding(true)}>
            {t("Add a notification")}
          </Button>
        )}
      </div>
      {rules.length > 0 && hasChanges && <Note tone="warn">{t("New conversations get these when you publish.")}</Note>}
      {rules.map((rule, index) => (
        <RuleCard
          key={index}
          rule={rule}
          number={index + 1}
          tools={tools}
          onChange={(fields) => change(rules.with(index, { ...rule, ...fields }))}
          onRemove={() => change(rules.toSpliced(index, 1))}
        />
      ))}
      {!rules.length && (
        <Empty icon={Bell} title={t("Nobody is told what happens")}>
          {t("Tell a group chat, a mailbox or your own server when a run needs staff, fails or succeeds.")}
        </Empty>
      )}
      <NotificationLog slug={editor.slug} isExpected={rules.length > 0} />
      {isAdding && (
        <AddNotification
          tools={tools}
          onAdd={(tool, given) => change([...rules, { when: NEEDING_A_PERSON, tool, arguments: given, language }])}
          onClose={() => setAdding(false)}
        />
      )}
    </section>
  );
}

interface CardProps {
  rule: Rule;
  number: number;
  tools: Api["ToolSummary"][];
  onChange: (fields: Partial<Rule>) => void;
  onRemove: () => void;
}

function RuleCard({ rule, number, tools, onChange, onRemove }: CardProps) {
  const [{ isReadOnly }, { isAdmin }] = [useEditor(), useRights()];
  const variables = { ...VARIABLES, ...Object.fromEntries(useCatalog().variables.map((name) => [`env.${name}`, {}])) };
  const begins = t("notification {number}: {text}", { number, text: "" });
  const problems = useEditorState(({ check }) => check.findings).filter(({ text }) => text.startsWith(begins));
  const events = Object.keys(EVENTS) as EventType[];
  const title = t("Notification {number}", { number });

  function chooseTool(name: string) {
    const tool = tools.find((each) => each.name === name);
    const guessed = Object.entries(tool ? argumentsFor(tool) : {});
    const kept = guessed.map(([each, guess]) => [each, fieldsOf(rule.arguments)[each] ?? guess]);
    onChange({ tool: name, arguments: Object.fromEntries(kept) });
  }

  return (
    <fieldset className="sheet padded stack" aria-label={title} disabled={isReadOnly}>
      <div className="row">
        <h3 className="grow">{title}</h3>
        {isAdmin && rule.tool && (
          <Link href={`/tools/edit?${new URLSearchParams({ name: rule.tool })}`}>{t("Edit the tool")}</Link>
        )}
        {!isReadOnly && <IconButton icon={Trash2} label={t("Remove")} onClick={onRemove} />}
      </div>
      {problems.map(({ text }) => (
        <Note key={text} tone="bad">
          {text.slice(begins.length)}
        </Note>
      ))}
      <Group label={t("Send it when")}>
        <div className="row wrap apart">
          {events.map((event) => (
            <Checkbox
              key={event}
              label={EVENTS[event]}
              checked={rule.when.includes(event)}
              onChange={({ target }) =>
                onChange({ when: target.checked ? [...rule.when, event] : rule.when.filter((each) => each !== event) })
              }
            />
          ))}
        </div>
      </Group>
      <div className="row wrap top">
        <LabelledSelect
          label={t("Tool")}
          value={rule.tool}
          options={tools.map(({ name }) => name)}
          onChange={chooseTool}
        />
        <LabelledSelect
          label={t("Summary language")}
          value={rule.language.startsWith("zh") ? "zh-Hans" : rule.language || "en"}
          options={[
            ["en", "English"],
            ["zh-Hans", "中文"],
          ]}
          onChange={(chosen) => onChange({ language: chosen })}
        />
      </div>
      <SurroundingsContext value={{ variables, config: { tool: rule.tool }, isReadOnly }}>
        <Arguments
          label={t("Arguments")}
          value={rule.arguments}
          onChange={(given) => onChange({ arguments: typeof given === "string" ? given : fieldsOf(given) })}
        />
      </SurroundingsContext>
    </fieldset>
  );
}
