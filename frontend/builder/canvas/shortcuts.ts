import { useEffect, useEffectEvent } from "react";
import type { Phrase } from "../../shared/phrases";
import { fieldsOf, typed } from "../json";
import { useAddNote, useCanvasCentre } from "./adding";
import { type Drawing, type Graph, graphOf, partsOf, pasted, selecting, selection, without } from "./drawing";
import { onlySelectedWire, useEditor } from "./editor";
import { cardsIn, WIDTH } from "./frames";
import { clearPlace, laidOut, sizeOf } from "./layout";
import { loopOf } from "./paths";
import { useShowEverything } from "./viewport";

export const SHORTCUTS: [keys: string, Phrase][] = [
  ["Ctrl K", "Search everything"],
  ["/", "Add a node, on the selected edge if there is one"],
  ["Ctrl Shift Enter", "Open a long field at full size"],
  ["N", "Add a note"],
  ["T", "Test"],
  ["L", "Tidy up"],
  ["F", "Show everything"],
  ["Shift", "Hold it to select several nodes"],
  ["Ctrl A", "Select everything"],
  ["Ctrl C, X, V", "Copy, cut and paste"],
  ["Ctrl D", "Duplicate"],
  ["Ctrl Z", "Undo"],
  ["Ctrl Shift Z", "Redo"],
  ["Delete", "Remove"],
];

const selectedIds = (drawing: Drawing) =>
  partsOf(drawing)
    .filter(({ selected }) => selected)
    .map(({ id }) => id);

const isForAField = ({ target }: Event) =>
  target instanceof Element &&
  Boolean(target.closest("input:not([type=checkbox]), textarea, select, .cm-editor, dialog, .test-panel"));

export function useTidyUp(): () => void {
  const [editor, showEverything] = [useEditor(), useShowEverything()];
  return () => {
    editor.edit((drawing) => laidOut(drawing, editor.kinds));
    showEverything();
  };
}

export function useShortcuts(): void {
  const [editor, tidyUp, centre] = [useEditor(), useTidyUp(), useCanvasCentre()];
  const [showEverything, addNote] = [useShowEverything(), useAddNote()];
  const remove = () => editor.edit((drawing) => without(drawing, selectedIds(drawing)));

  function paste(piece: Drawing) {
    // While a node of a body is selected, the piece goes into that body.
    const { cards } = editor.state.drawing;
    const selected = cards.find((card) => card.selected);
    const loop = loopOf(selected?.id ?? "");
    const wanted = selected && loop ? selected.position : { x: centre().x - WIDTH / 2, y: centre().y };
    const at = clearPlace(cardsIn(cards, loop), wanted, editor.kinds, sizeOf(piece, editor.kinds));
    if (partsOf(piece).length) editor.edit((drawing) => pasted(drawing, piece, at, loop));
  }

  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const withControl = event.ctrlKey || event.metaKey;
    const forViewers = { f: showEverything, escape: () => editor.show((drawing) => selecting(drawing, [])) };
    const actions: Record<string, () => void> = editor.isReadOnly
      ? forViewers
      : {
          ...forViewers,
          "/": () => editor.set({ palette: { wire: onlySelectedWire(editor.state)?.id } }),
          t: () => editor.set({ isTesting: !editor.state.isTesting }),
          l: tidyUp,
          n: addNote,
          delete: remove,
          backspace: remove,
          "^a": () =>
            editor.show((drawing) =>
              selecting(
                drawing,
                [...drawing.cards, ...drawing.notes].map(({ id }) => id),
              ),
            ),
          "^d": () => paste(selection(editor.state.drawing)),
          "^s": () => void editor.autosave.flush(),
          "^y": () => editor.redo(),
          "^z": () => (event.shiftKey ? editor.redo() : editor.undo()),
        };
    const action = actions[(withControl ? "^" : "") + event.key?.toLowerCase()];
    if (!action || event.altKey || isForAField(event) || document.querySelector(":popover-open, :modal")) return;
    // In a form, Delete and the letters are never meant for the canvas.
    if (!withControl && event.key !== "Escape" && event.key !== "/" && document.activeElement?.closest(".side-panel"))
      return;
    event.preventDefault();
    action();
  });

  // Nodes travel as a graph's JSON, so they can go to another workflow or another server.
  const onClipboard = useEffectEvent((event: ClipboardEvent) => {
    if (isForAField(event)) return;
    if (event.type === "paste") {
      const { copiedNodes } = fieldsOf(typed(event.clipboardData?.getData("text/plain") ?? ""));
      if (copiedNodes) paste(editor.drawn(copiedNodes as Graph));
      return;
    }
    const piece = selection(editor.state.drawing);
    if (!partsOf(piece).length || getSelection()?.toString().trim()) return;
    event.preventDefault();
    event.clipboardData?.setData("text/plain", JSON.stringify({ copiedNodes: graphOf(piece) }));
    if (event.type === "cut") remove();
  });

  useEffect(() => {
    const listening = new AbortController();
    document.addEventListener("keydown", onKeyDown, listening);
    for (const type of ["copy", "cut", "paste"] as const) document.addEventListener(type, onClipboard, listening);
    return () => listening.abort();
  }, []);
}
