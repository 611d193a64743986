import { Annotation, Compartment, EditorState, Transaction } from "@codemirror/state";
import { EditorView, placeholder as showWhenEmpty } from "@codemirror/view";
import { type RefObject, use, useEffectEvent, useLayoutEffect, useRef } from "react";
import { explaining } from "./chips";
import { extensionsFor, type Mode } from "./extensions";
import { SurroundingsContext } from "./surroundings";

export interface TextProps {
  label: string;
  mode: Mode;
  value: string;
  placeholder?: string;
  onChange: (text: string) => void;
}

interface Props extends TextProps {
  viewRef: RefObject<EditorView | null>;
  hasChips: boolean;
}

const fromOutside = Annotation.define<boolean>();
const chipsSetting = new Compartment();

/** CodeMirror as a controlled field. */
export function CodeBox({ label, mode, value, placeholder = "", onChange, viewRef, hasChips }: Props) {
  const { variables, explain, isReadOnly = false } = use(SurroundingsContext);
  const holder = useRef<HTMLDivElement>(null);
  const latest = useEffectEvent(() => ({ value, variables, explain, onChange }));
  const forChips = hasChips ? explain : undefined;

  useLayoutEffect(() => {
    const editor = new EditorView({
      parent: holder.current ?? undefined,
      doc: latest().value,
      extensions: [
        extensionsFor(mode, () => latest()),
        chipsSetting.of([]),
        placeholder ? showWhenEmpty(placeholder) : [],
        EditorState.readOnly.of(isReadOnly),
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((each) => each.annotation(fromOutside)))
            latest().onChange(state.doc.toString());
        }),
      ],
    });
    viewRef.current = editor;
    return () => editor.destroy();
  }, [label, mode, placeholder, isReadOnly, viewRef]);

  // It has the dependencies of the effect above too, as a new editor begins without chips.
  useLayoutEffect(
    () => viewRef.current?.dispatch({ effects: chipsSetting.reconfigure(forChips ? explaining.of(forChips) : []) }),
    [forChips, label, mode, placeholder, isReadOnly, viewRef],
  );

  useLayoutEffect(() => {
    const doc = viewRef.current?.state.doc;
    if (!doc || doc.toString() === value) return;
    const annotations = [fromOutside.of(true), Transaction.addToHistory.of(false)];
    viewRef.current?.dispatch({ changes: { from: 0, to: doc.length, insert: value }, annotations, filter: false });
  }, [value, viewRef]);

  return <div ref={holder} />;
}
