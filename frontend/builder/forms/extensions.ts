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
import {
  Decoration,
  EditorView,
  keymap,
  lineNumbers,
  MatchDecorator,
  tooltips,
  ViewPlugin,
  type ViewUpdate,
} from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

export type Mode = "line" | "text" | "json" | "python";

const nonce = document.querySelector<HTMLMetaElement>("meta[name=style-nonce]")?.content ?? "";
const tags = new MatchDecorator({ regexp: /\{\{.*?\}\}|\{%.*?%\}/g, decoration: Decoration.mark({ class: "cm-tag" }) });

const markTags = ViewPlugin.define(
  (view) => ({
    marks: tags.createDeco(view),
    update(update: ViewUpdate) {
      this.marks = tags.updateDeco(update, this.marks);
    },
  }),
  { decorations: (plugin) => plugin.marks },
);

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

function completeVariables(variables: () => string[]): Extension {
  function source(context: CompletionContext) {
    const word = context.matchBefore(/[\p{L}\p{N}_.]*/u);
    if (!word || !context.matchBefore(/\{[{%][^}]*/) || (!word.text && !context.matchBefore(/\{\{\s*/))) return null;
    const options = variables().map((label) => ({ label, apply: closingTheTag }));
    return { from: word.from, options, validFor: /^[\p{L}\p{N}_.]*$/u };
  }
  return [markTags, autocompletion({ override: [source], icons: false, compareCompletions: () => 0 })];
}

export function extensionsFor(mode: Mode, variables: () => string[]): Extension {
  const code = [syntaxHighlighting(classHighlighter), bracketMatching(), indentOnInput()];
  const own = {
    line: () => [oneLine, EditorView.lineWrapping, completeVariables(variables)],
    text: () => [EditorView.lineWrapping, completeVariables(variables)],
    json: () => [json(), code, EditorView.lineWrapping, completeVariables(variables)],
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
