// Draws `{{ lookup.result }}` as a chip. The text underneath never changes: a chip opens when the cursor goes into it.

import { type EditorState, Facet, Prec } from "@codemirror/state";
import { Decoration, EditorView, keymap, ViewPlugin, type ViewUpdate, WidgetType } from "@codemirror/view";
import { t } from "../../shared/phrases";
import { isSame } from "../json";
import type { Explain, Meaning } from "./surroundings";

const TAG = /\{\{.*?\}\}|\{%.*?%\}/g;
const LONE_PATH = /^\{\{\s*([\p{L}_][\p{L}\p{N}_]*(?:\.[\p{L}\p{N}_]+|\[\d+\])*)\s*\}\}$/u;
const LONGEST_ON_A_CHIP = 80;
const LONGEST_IN_A_TIP = 600;

/** Without one, tags are only tinted. */
export const explaining = Facet.define<Explain, Explain | undefined>({ combine: ([explain]) => explain });

/** A value on one line. Empty text is shown as its quotes, to tell it from no value. */
export const inBrief = (value: string, most = LONGEST_ON_A_CHIP): string =>
  (value.slice(0, most).replace(/\s+/g, " ").trim() || '""') + (value.length > most ? "…" : "");

class Chip extends WidgetType {
  constructor(
    private tag: string,
    private meaning: Meaning,
  ) {
    super();
  }

  override eq(other: Chip): boolean {
    return this.tag === other.tag && isSame(this.meaning, other.meaning);
  }

  toDOM(view: EditorView): HTMLElement {
    const { node, rest, value } = this.meaning;
    const part = (className: string, textContent = "") =>
      Object.assign(document.createElement("span"), { className, textContent });
    const chip = part("variable");
    if (node) chip.append(part("variable-node", node.title));
    if (rest) chip.append(part("variable-path", rest));
    if (value !== undefined) chip.append(part("variable-value", inBrief(value)));
    if (node) chip.style.setProperty("--kind", node.color);
    const said = value && t("In the last test: {value}", { value: inBrief(value, LONGEST_IN_A_TIP) });
    chip.title = [this.tag, said].filter(Boolean).join("\n");
    chip.addEventListener("mousedown", (event) => {
      event.preventDefault();
      view.focus();
      view.dispatch({ selection: { anchor: view.posAtDOM(chip) + this.tag.replace(/\s*\}\}$/, "").length } });
    });
    return chip;
  }
}

/** The tags on the lines from one place to another. One with a meaning is a chip. */
function* tagsIn(state: EditorState, start: number, end: number) {
  const [explain, offset] = [state.facet(explaining), state.doc.lineAt(start).from];
  const ends = state.selection.ranges.flatMap(({ anchor, head }) => [anchor, head]);
  for (const { 0: tag, index } of state.sliceDoc(offset, state.doc.lineAt(end).to).matchAll(TAG)) {
    const [from, to, path] = [offset + index, offset + index + tag.length, LONE_PATH.exec(tag)?.[1]];
    const isOpen = ends.some((place) => from < place && place < to);
    yield { from, to, tag, meaning: path && !isOpen ? explain?.(path) : undefined };
  }
}

function decorationsOf({ state, viewport }: EditorView) {
  const tinted = Decoration.mark({ class: "cm-tag" });
  return Decoration.set(
    [...tagsIn(state, viewport.from, viewport.to)].map(({ from, to, tag, meaning }) =>
      (meaning ? Decoration.replace({ widget: new Chip(tag, meaning) }) : tinted).range(from, to),
    ),
  );
}

const drawing = ViewPlugin.define(
  (view) => ({
    decorations: decorationsOf(view),
    update({ view, changes }: ViewUpdate) {
      // Redrawing the text around an IME's unfinished word would end that word.
      this.decorations = view.composing ? this.decorations.map(changes) : decorationsOf(view);
    },
  }),
  { decorations: (plugin) => plugin.decorations },
);

/** Does something with the chip that touches the cursor on one side, if there is one. */
const beside = (side: "from" | "to", act: (view: EditorView, chip: { from: number; to: number }) => void) =>
  function run(view: EditorView): boolean {
    const { head, empty } = view.state.selection.main;
    const chip = empty && [...tagsIn(view.state, head, head)].find((each) => each.meaning && each[side] === head);
    if (chip) act(view, chip);
    return Boolean(chip);
  };

function remove(view: EditorView, { from, to }: { from: number; to: number }): void {
  if (!view.state.readOnly) view.dispatch({ changes: { from, to }, userEvent: "delete" });
}

const keys = keymap.of([
  { key: "Backspace", run: beside("to", remove) },
  { key: "Delete", run: beside("from", remove) },
  { key: "ArrowLeft", run: beside("to", (view, { to }) => view.dispatch({ selection: { anchor: to - 2 } })) },
  { key: "ArrowRight", run: beside("from", (view, { from }) => view.dispatch({ selection: { anchor: from + 2 } })) },
]);

export const chips = [drawing, Prec.high(keys)];
