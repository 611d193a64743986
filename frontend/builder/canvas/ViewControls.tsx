import { ControlButton, Controls, MiniMap, useViewportStore } from "@xyflow/react";
import { LayoutGrid, type LucideIcon, Scan, StickyNote } from "lucide-react";
import { useMemo } from "react";
import { t } from "../../shared/phrases";
import { useAddNote } from "./adding";
import type { Card } from "./drawing";
import { useEditor, useEditorState } from "./editor";
import { around, boxesIn, overlap, selectedBoxes } from "./frames";
import { colorOf } from "./kinds";
import type { Note } from "./notes";
import { useTidyUp } from "./shortcuts";
import { onScreen, useShowEverything } from "./viewport";

const MINIMAP = { width: 140, height: 88 };
const CORNER = { width: MINIMAP.width + 16, height: MINIMAP.height + 16 };

const Control = ({ icon: Icon, label, onClick }: { icon: LucideIcon; label: string; onClick: () => void }) => (
  <ControlButton title={label} aria-label={label} onClick={() => onClick()}>
    <Icon />
  </ControlButton>
);

export function ViewControls() {
  const [editor, showEverything, tidyUp, addNote] = [useEditor(), useShowEverything(), useTidyUp(), useAddNote()];
  const { isReadOnly } = editor;
  const onZoom = () => editor.noteViewMoved();
  return (
    <Controls onZoomIn={onZoom} onZoomOut={onZoom} showInteractive={false} showFitView={false} orientation="horizontal">
      <Control icon={Scan} label={t("Show everything")} onClick={showEverything} />
      {!isReadOnly && <Control icon={LayoutGrid} label={t("Tidy up")} onClick={tidyUp} />}
      {!isReadOnly && <Control icon={StickyNote} label={t("Add a note")} onClick={addNote} />}
    </Controls>
  );
}

const colorInMinimap = (node: Card | Note) => (node.type === "card" ? colorOf(node.data.kind) : "var(--line)");

/** It is there only while some of the graph is out of view, and it gives way to what is selected. */
export function Minimap() {
  const [{ kinds }, drawing] = [useEditor(), useEditorState((state) => state.drawing)];
  const [all, selected] = useMemo(
    () => [around(boxesIn(drawing, kinds)), selectedBoxes(drawing, kinds)],
    [drawing, kinds],
  );
  const isShown = useViewportStore(({ transform, width, height }) => {
    const box = onScreen(all, transform);
    const corner = { x: width - CORNER.width, y: height - CORNER.height, ...CORNER };
    const isCutOff = box.x < 0 || box.y < 0 || box.x + box.width > width || box.y + box.height > height;
    return isCutOff && !selected.some((each) => overlap(onScreen(each, transform), corner, 8));
  });
  return isShown && <MiniMap<Card | Note> pannable zoomable nodeColor={colorInMinimap} style={MINIMAP} />;
}
