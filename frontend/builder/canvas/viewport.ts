// Keeps what matters on screen, and readable, as panels open and close.

import { getViewportForBounds, useNodesInitialized, useReactFlow, useViewportStore } from "@xyflow/react";
import { useEffect, useEffectEvent, useRef } from "react";
import type { Drawing, Kinds } from "./drawing";
import { useEditor, useEditorState } from "./editor";
import { around, type Box, boxesIn, selectedBoxes, type Size } from "./frames";

// Screen pixels that are kept clear at each side. A card's time is written above it, and the buttons are below.
const MARGINS = { top: 32, right: 24, bottom: 60, left: 24 };
const SMALLEST_ZOOM = 0.05;
const SMALLEST_READABLE = 0.41;
const COMFORTABLE = 0.6;
const BOTH_PANELS = 572; // the widths of the palette and of a side panel

/** A dialog with a canvas of its own covers the page's. */
export const canvasArea = (): DOMRect =>
  (document.querySelector("dialog .canvas") ?? document.querySelector(".canvas"))?.getBoundingClientRect() ??
  new DOMRect();

function viewOfAll(drawing: Drawing, kinds: Kinds, { width, height }: Size) {
  const [across, down] = [width - MARGINS.left - MARGINS.right, height - MARGINS.top - MARGINS.bottom];
  const { x, y, zoom } = getViewportForBounds(around(boxesIn(drawing, kinds)), across, down, SMALLEST_ZOOM, 1, 0);
  return { x: x + MARGINS.left, y: y + MARGINS.top, zoom };
}

/** Whether the whole graph is easy to read with the workflow's settings open beside it. */
export const hasRoomForSettings = (drawing: Drawing, kinds: Kinds): boolean =>
  !drawing.cards.length ||
  viewOfAll(drawing, kinds, { width: Math.max(innerWidth - BOTH_PANELS, 400), height: innerHeight }).zoom >=
    COMFORTABLE;

export function useShowEverything(): (duration?: number) => void {
  const [editor, flow] = [useEditor(), useReactFlow()];
  return (duration = 200) => {
    const { drawing } = editor.state;
    if (!drawing.cards.length) return;
    editor.noteViewFitted();
    void flow.setViewport(viewOfAll(drawing, editor.kinds, canvasArea()), { duration });
  };
}

/** The least shift that brings a span between two limits. One that is too long for that is made to cover them. */
function shiftInto(start: number, length: number, low: number, high: number): number {
  const [toLow, toHigh] = [low - start, high - start - length];
  return Math.min(Math.max(0, Math.min(toLow, toHigh)), Math.max(toLow, toHigh));
}

export const onScreen = ({ x, y, width, height }: Box, [left, top, zoom]: [number, number, number]): Box => ({
  x: x * zoom + left,
  y: y * zoom + top,
  width: width * zoom,
  height: height * zoom,
});

/**
 * A workflow opens with all of it in view, and so does a test, unless that would be too small to read.
 * What is selected or new is kept in view, by panning no further than needed.
 */
export function useFollowingView(): void {
  const [editor, flow, showEverything] = [useEditor(), useReactFlow(), useShowEverything()];
  const isMeasured = useNodesInitialized();
  const size = useViewportStore(({ width, height }) => `${width} ${height}`);
  const isTesting = useEditorState((state) => state.isTesting);
  const count = useEditorState(({ drawing }) => drawing.cards.length + drawing.notes.length);
  const single = useEditorState(({ drawing }) => {
    const [one, other] = [...drawing.cards, ...drawing.notes].filter(({ selected }) => selected);
    return one && !other ? `${one.id} ${one.type === "card" && one.measured?.height}` : "";
  });
  const last = useRef({ isOpen: false, isTesting, count, size });

  const follow = useEffectEvent(() => {
    const [{ drawing }, { kinds }, area, before] = [editor.state, editor, canvasArea(), last.current];
    if (!flow.viewportInitialized || !area.width || !drawing.cards.length) return;
    last.current = { isOpen: before.isOpen || isMeasured, isTesting, count, size };
    // Opening a node's settings does not zoom under the pointer, except in a test, which is watched as a whole.
    const followsPanels = editor.isViewFitted && size !== before.size && (isTesting || !single);
    const wantsAll = followsPanels || (isTesting && !before.isTesting);
    if (!before.isOpen || (wantsAll && viewOfAll(drawing, kinds, area).zoom >= SMALLEST_READABLE)) showEverything(0);

    const selected = single || count > before.count ? selectedBoxes(drawing, kinds) : [];
    if (!selected.length || [...drawing.cards, ...drawing.notes].some(({ dragging }) => dragging)) return;
    const { x, y, zoom } = flow.getViewport();
    const box = onScreen(around(selected), [x, y, zoom]);
    const across = shiftInto(box.x, box.width, MARGINS.left, area.width - MARGINS.right);
    const down = shiftInto(box.y, box.height, MARGINS.top, area.height - MARGINS.bottom);
    if (Math.abs(across) + Math.abs(down) > 1) void flow.setViewport({ x: x + across, y: y + down, zoom });
  });
  useEffect(() => follow(), [flow.viewportInitialized, isMeasured, size, isTesting, count, single]);
}

/** How much larger than usual icons and names are drawn, to stay readable. It moves in steps, as each restyles every card. */
export const useEnlargement = (): number =>
  useViewportStore(({ transform: [, , zoom] }) => Math.min(Math.max(Math.ceil(8.5 / zoom) / 10, 1), 2));
