import { X } from "lucide-react";
import { t } from "../../shared/phrases";
import type { Text } from "../../shared/translations";
import { inFormWords } from "../forms/findings";
import { SchemaForm } from "../forms/SchemaForm";
import { Translated, TranslatedList } from "../forms/Translated";
import { Lines } from "../forms/Values";
import { listOf } from "../json";
import { IconButton } from "../ui/Buttons";
import { Note } from "../ui/Feedback";
import { Group, LabelledSelect } from "../ui/Field";
import { type Drawing, selecting } from "./drawing";
import { useEditor, useEditorState } from "./editor";
import { titleOf } from "./kinds";
import { Masking } from "./Masking";

const MOST_SUGGESTIONS = 10;
const LIMITS = {
  properties: {
    messages: {
      title: t("Messages from each user"),
      description: t("If not set, the chat's visitors get 20 a minute and 200 a day, and others have no limit."),
      enum: ["5/minute, 20/day", "10/minute, 100/day", "30/minute, 1000/day", "120/minute"],
    },
    daily_tokens: {
      title: t("Tokens a day, for all users together"),
      description: t("If not set, the chat's visitors share 2,000,000."),
      type: "integer",
    },
    run_seconds: { title: t("Longest run, in seconds"), type: "number", default: 1800 },
  },
};

export function Findings({ onPick }: { onPick?: () => void }) {
  const editor = useEditor();
  const findings = useEditorState(({ check }) => check.findings);

  function pick(node: string) {
    editor.show((drawing) => selecting(drawing, [node]));
    onPick?.();
  }

  return findings.slice(0, 50).map(({ node, text, blocks }) => {
    const card = editor.state.drawing.cards.find(({ id }) => id === node);
    return (
      <Note key={`${node} ${text}`} tone={blocks ? "bad" : "warn"}>
        {node && (
          <button type="button" className="link" title={node} onClick={() => pick(node)}>
            {card?.data.title ? titleOf(card) : node}
          </button>
        )}
        {inFormWords(text, editor.kinds.get(card?.data.kind ?? "")?.schema)}
      </Note>
    );
  });
}

/** The side panel while nothing is selected. */
export function Overview() {
  const editor = useEditor();
  const settings = useEditorState(({ drawing }) => drawing.settings);
  const set = (fields: Partial<Drawing["settings"]>) => editor.editSettings(fields);
  const suggestions = {
    label: t("Suggested questions"),
    value: settings.suggestions.length ? settings.suggestions : undefined,
    onChange: (list: unknown) => set({ suggestions: listOf(list).slice(0, MOST_SUGGESTIONS) as Text[] }),
  };
  return (
    <aside className="side-panel" aria-label={t("Workflow settings")}>
      <div className="panel-head">
        <h2>{t("Workflow settings")}</h2>
        <IconButton icon={X} label={t("Close the settings")} onClick={() => editor.set({ showsSettings: false })} />
      </div>
      <div className="panel-body stack" tabIndex={editor.isReadOnly ? 0 : undefined}>
        <fieldset disabled={editor.isReadOnly} className="stack">
          <Group label={t("Name")}>
            <Translated
              label={t("Name")}
              mode="plain line"
              value={settings.name}
              onChange={(name) => set({ name: (name ?? "") as Text })}
            />
          </Group>
          <Group label={t("Greeting")} hint={t("The chat opens with this.")}>
            <Translated
              label={t("Greeting")}
              mode="plain text"
              value={settings.greeting}
              onChange={(greeting) => set({ greeting: (greeting ?? "") as Text })}
            />
          </Group>
          <Group label={t("Suggested questions")} hint={t("The first ten are kept.")}>
            <TranslatedList {...suggestions} mode="plain line" most={MOST_SUGGESTIONS}>
              <Lines {...suggestions} />
            </TranslatedList>
          </Group>
          <Masking rules={settings.mask} onChange={(mask) => set({ mask })} />
          <details>
            <summary>{t("Limits and time zone")}</summary>
            <div className="stack">
              <SchemaForm
                schema={LIMITS}
                value={settings.limits}
                onChange={(limits) => set({ limits: limits as Drawing["settings"]["limits"] })}
              />
              <LabelledSelect
                label={t("Time zone")}
                hint={t("For users whose own is not known.")}
                value={settings.timezone}
                options={[["", "UTC"], ...Intl.supportedValuesOf("timeZone")]}
                onChange={(timezone) => set({ timezone })}
              />
            </div>
          </details>
        </fieldset>
        <div className="stack tight">
          <Findings />
        </div>
      </div>
    </aside>
  );
}
