import { startCompletion } from "@codemirror/autocomplete";
import type { EditorView } from "@codemirror/view";
import { Braces, Maximize2 } from "lucide-react";
import { type KeyboardEvent, use, useRef, useState } from "react";
import { t } from "../../shared/phrases";
import { IconButton, LookButton } from "../ui/Buttons";
import { CodeBox, type TextProps } from "./CodeBox";
import { FullEditor } from "./FullEditor";
import { SurroundingsContext } from "./surroundings";

export function TextEditor(props: TextProps) {
  const { label, mode } = props;
  const { variables, isReadOnly } = use(SurroundingsContext);
  const view = useRef<EditorView>(null);
  const [openedAt, setOpenedAt] = useState<number>(); // the cursor's place, while the full editor is open
  const [isTemplate, isLong] = [mode === "line" || mode === "text", mode === "text" || mode === "python"];
  const cursor = (editor: EditorView) => (editor.hasFocus ? editor.state.selection.main.head : editor.state.doc.length);
  const expand = () => view.current && setOpenedAt(cursor(view.current));

  function offerVariables() {
    const editor = view.current;
    if (!editor) return;
    if (!editor.hasFocus) editor.dispatch({ selection: { anchor: cursor(editor) } });
    editor.focus();
    editor.dispatch(editor.state.replaceSelection("{{ "));
    startCompletion(editor);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (!isLong || event.key !== "Enter" || !event.shiftKey || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    expand();
  }

  function comeBack(at: number) {
    setOpenedAt(undefined);
    view.current?.dispatch({ selection: { anchor: Math.min(at, view.current.state.doc.length) } });
    setTimeout(() => view.current?.focus()); // once the dialog has gone
  }

  return (
    <>
      <div className={`text-editor ${mode}`} onKeyDown={onKeyDown}>
        <CodeBox {...props} viewRef={view} hasChips={isTemplate} />
        <span className="text-tools" onMouseDown={(event) => event.preventDefault()}>
          {isTemplate && Object.keys(variables).length > 0 && !isReadOnly && (
            <IconButton icon={Braces} label={t("Insert a variable")} tabIndex={-1} onClick={offerVariables} />
          )}
          {isLong && (
            <LookButton icon={Maximize2} label={t("Open at full size: {label}", { label })} onPress={expand} />
          )}
        </span>
      </div>
      {openedAt !== undefined && <FullEditor {...props} cursor={openedAt} onClose={comeBack} />}
    </>
  );
}
