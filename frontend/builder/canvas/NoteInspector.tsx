import { Trash2, X } from "lucide-react";
import { useEffect, useEffectEvent, useRef } from "react";
import { type Phrase, t } from "../../shared/phrases";
import type { Text } from "../../shared/translations";
import { Translated } from "../forms/Translated";
import { IconButton } from "../ui/Buttons";
import { Group } from "../ui/Field";
import { selecting, without } from "./drawing";
import { useEditor } from "./editor";
import { LONGEST_NOTE, type Note } from "./notes";

const COLORS: [Note["data"]["color"], Phrase][] = [
  ["yellow", "Yellow"],
  ["blue", "Blue"],
  ["green", "Green"],
  ["pink", "Pink"],
  ["purple", "Purple"],
  ["gray", "Grey"],
];

export function NoteInspector({ id, data }: Pick<Note, "id" | "data">) {
  const [editor, form] = [useEditor(), useRef<HTMLFieldSetElement>(null)];
  const focusIfBlank = useEffectEvent(() => data.text || form.current?.querySelector("textarea")?.focus());
  useEffect(() => void focusIfBlank(), []);

  function change(fields: Partial<Note["data"]>) {
    const changed = (note: Note) => (note.id === id ? { ...note, data: { ...note.data, ...fields } } : note);
    editor.edit((drawing) => ({ ...drawing, notes: drawing.notes.map(changed) }), `${id}.${Object.keys(fields)}`);
  }

  return (
    <aside className="side-panel note-panel" aria-label={t("canvas::Note")}>
      <div className="panel-head">
        <h2>{t("canvas::Note")}</h2>
        {!editor.isReadOnly && (
          <IconButton
            icon={Trash2}
            label={t("Remove this note")}
            onClick={() => editor.edit((drawing) => without(drawing, [id]))}
          />
        )}
        <IconButton icon={X} label={t("Close")} onClick={() => editor.show((drawing) => selecting(drawing, []))} />
      </div>
      <div className="panel-body" tabIndex={editor.isReadOnly ? 0 : -1}>
        <fieldset ref={form} disabled={editor.isReadOnly} className="stack">
          <Group label={t("Text")} hint={t("For the people who build this workflow. No run reads it.")}>
            <Translated
              label={t("Text")}
              mode="plain text"
              maxLength={LONGEST_NOTE}
              value={data.text}
              onChange={(text) => change({ text: (text ?? "") as Text })}
            />
          </Group>
          <div className="row" role="group" aria-label={t("Colour")}>
            {COLORS.map(([color, name]) => (
              <button
                key={color}
                type="button"
                className="square swatch"
                data-color={color}
                aria-label={t(name)}
                title={t(name)}
                aria-pressed={color === data.color}
                onClick={() => change({ color })}
              />
            ))}
          </div>
        </fieldset>
      </div>
    </aside>
  );
}
