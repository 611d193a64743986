// What the text editors are made of.

import {
  autocompletion,
  closeBrackets,
  type Completion,
  type CompletionContext,
  insertCompletionText,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { python } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, tooltips } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { chips, inBrief } from "./chips";
import type { Surroundings } from "./surroundings";

type InReach = () => Pick<Surroundings, "variables" | "explain">;
export type Mode = "line" | "text" | "json" | "python";

const nonce = document.querySelector<HTMLMetaElement>("meta[name=style-nonce]")?.content ?? "";
const AFTER_WIDE_BRACES = /(｛｛|「「)\s*[\p{L}\p{N}_.]*/u; // what a Chinese keyboard gives for {{
const LONGEST_DETAIL = 32;

const oneLine = [
  EditorState.changeFilter.of((change) => change.newDoc.lines <= change.startState.doc.lines),
  EditorView.clipboardInputFilter.of((text) => text.trim().replace(/\s*\n\s*/g, " ")),
];

function closingTheTag(view: EditorView, { label }: Completion, from: number, to: number): void {
  const before = view.state.sliceDoc(from - 2, from);
  const isOpen = !/^[^{]*[}%]\}/.test(view.state.sliceDoc(to, view.state.doc.lineAt(to).to));
  const opensHere = /\{\{\s*$/.test(view.state.sliceDoc(Math.max(from - 8, 0), from));
  const text = `${before === "{{" ? " " : ""}${label}${isOpen && opensHere ? " }}" : ""}`;
  view.dispatch(insertCompletionText(view.state, text, from, to));
}

/** Whether the cursor is between a tag's braces. */
export function isInATag({ doc, selection }: EditorState): boolean {
  const { from } = selection.main;
  return /\{[{%][^}]*$/.test(doc.sliceString(doc.lineAt(from).from, from));
}

function completeVariables(inReach: InReach): Extension {
  function source(context: CompletionContext) {
    const word = context.matchBefore(/[\p{L}\p{N}_.]*/u);
    const wide = context.matchBefore(AFTER_WIDE_BRACES);
    if (!word || !(wide || (isInATag(context.state) && (word.text || context.matchBefore(/\{\{\s*/))))) return null;
    const { variables, explain } = inReach();
    const options = Object.keys(variables).map((label): Completion => {
      const value = explain?.(label)?.value;
      const inPlaceOfTheWide: typeof closingTheTag = (view, _, __, to) =>
        view.dispatch(insertCompletionText(view.state, `{{ ${label} }}`, wide?.from ?? to, to));
      return { label, detail: value && inBrief(value, LONGEST_DETAIL), apply: wide ? inPlaceOfTheWide : closingTheTag };
    });
    return { from: word.from, options, validFor: /^[\p{L}\p{N}_.]*$/u };
  }
  return [chips, autocompletion({ override: [source], icons: false, compareCompletions: () => 0 })];
}

export function extensionsFor(mode: Mode, inReach: InReach): Extension {
  const code = [syntaxHighlighting(classHighlighter), bracketMatching(), indentOnInput()];
  const own = {
    line: () => [oneLine, EditorView.lineWrapping, completeVariables(inReach)],
    text: () => [EditorView.lineWrapping, completeVariables(inReach)],
    json: () => [json(), code, EditorView.lineWrapping, completeVariables(inReach)],
    python: () => [
      python(),
      code,
      lineNumbers(),
      closeBrackets(),
      autocompletion(),
      indentUnit.of("    "),
      keymap.of([indentWithTab]),
    ],
  };
  return [
    own[mode](),
    history(),
    keymap.of([...defaultKeymap, ...historyKeymap]),
    tooltips({ position: "fixed" }),
    EditorView.cspNonce.of(nonce),
  ];
}
