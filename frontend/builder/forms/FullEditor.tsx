import type { EditorView } from "@codemirror/view";
import { type CSSProperties, use, useEffect, useMemo, useRef, useState } from "react";
import { createPortal } from "react-dom";
import { t } from "../../shared/phrases";
import { Button, Segments } from "../ui/Buttons";
import { Chooser } from "../ui/Chooser";
import { Dialog } from "../ui/Dialog";
import { wordsOf } from "../ui/matching";
import { Block } from "../ui/Page";
import { inBrief } from "./chips";
import { CodeBox, type TextProps } from "./CodeBox";
import { isInATag } from "./extensions";
import { SurroundingsContext } from "./surroundings";

const MOST_OF_A_NODE = 50;

interface Props extends TextProps {
  cursor: number;
  onClose: (cursor: number) => void;
}

/** A long field in most of the window. It edits the same value as the field does, so closing it loses nothing. */
export function FullEditor({ cursor, onClose, ...text }: Props) {
  const { variables, explain, owner, aboutValues, isReadOnly } = use(SurroundingsContext);
  const view = useRef<EditorView>(null);
  const [look, setLook] = useState<"chips" | "source">("chips");
  const isTemplate = text.mode === "text";
  const close = () => onClose(view.current?.state.selection.main.head ?? 0);

  useEffect(() => {
    view.current?.dispatch({ selection: { anchor: cursor }, scrollIntoView: true });
    view.current?.focus();
  }, [cursor]);

  function insert(path: string) {
    const editor = view.current;
    if (!editor || isReadOnly) return;
    const inserted = editor.state.replaceSelection(isInATag(editor.state) ? path : `{{ ${path} }}`);
    editor.dispatch(inserted, { scrollIntoView: true, userEvent: "input" });
    editor.focus();
  }

  // It is drawn outside the form, whose disabled fieldset would keep a viewer from closing it.
  return createPortal(
    <Dialog className="full-editor" title={[owner, text.label].filter(Boolean).join(" · ")} onClose={close}>
      <div className="full-editor-panes">
        <div className={`text-editor ${text.mode}`}>
          <CodeBox {...text} viewRef={view} hasChips={isTemplate && look === "chips"} />
        </div>
        {isTemplate && Object.keys(variables).length > 0 && <VariableList onChoose={insert} />}
      </div>
      <div className="row wrap">
        {isTemplate && explain && (
          <Segments
            label={t("Show variables as")}
            value={look}
            options={[
              ["chips", t("Chips")],
              ["source", t("template::Source")],
            ]}
            onChange={setLook}
          />
        )}
        <small>{t("Characters: {count}", { count: [...text.value].length.toLocaleString() })}</small>
        <small className="grow">{isTemplate && aboutValues}</small>
        <Button className="primary" onClick={close}>
          {isReadOnly ? t("Close") : t("editor::Done")}
        </Button>
      </div>
    </Dialog>,
    document.body,
  );
}

function VariableList({ onChoose }: { onChoose: (path: string) => void }) {
  const { variables, explain } = use(SurroundingsContext);
  const groups = useMemo(() => {
    const items = Object.keys(variables).map((key) => {
      const { node, value } = explain?.(key) ?? {};
      return { key, node, value, words: wordsOf([key], [node?.title ?? ""]) };
    });
    const titles = [...new Set(items.flatMap(({ node }) => node?.title ?? [])), undefined];
    return titles.map((title) => ({
      title: title ?? t("General"),
      items: items.filter(({ node }) => node?.title === title),
    }));
  }, [variables, explain]);
  const hasValues = groups.some(({ items }) => items.some(({ value }) => value !== undefined));

  return (
    <Chooser
      label={t("Insert a variable")}
      listLabel={t("Variables")}
      placeholder={t("Insert a variable")}
      groups={groups}
      most={MOST_OF_A_NODE}
      draw={({ key, node, value }) => (
        <>
          <span className="variable-dot" style={{ "--kind": node?.color } as CSSProperties} />
          <span className="mono clipped">{key}</span>{" "}
          <small className="clipped grow">{value !== undefined && inBrief(value)}</small>
        </>
      )}
      foot={(item) =>
        item &&
        hasValues && (
          <div className="chooser-foot">
            <Block label={t("{path} in the last test", { path: item.key })}>
              {item.value ?? t("It had no value that is known here.")}
            </Block>
          </div>
        )
      }
      onChoose={({ key }) => onChoose(key)}
    />
  );
}
