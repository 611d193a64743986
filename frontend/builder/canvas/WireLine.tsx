import { BaseEdge, EdgeLabelRenderer, type EdgeProps, getBezierPath, getSmoothStepPath } from "@xyflow/react";
import { Plus } from "lucide-react";
import type { MouseEvent } from "react";
import { t } from "../../shared/phrases";
import { IconButton } from "../ui/Buttons";
import type { Wire } from "./drawing";
import { onlySelectedWire, useEditor, useEditorState } from "./editor";

const ABOVE_A_CARD = 62; // from the dot on its left, with room for a run's time

/** An edge curves to the right. One that goes back, as to the next row, keeps to the gaps between the cards. */
export function WireLine(edge: EdgeProps<Wire>) {
  const { id, selected, sourceX, sourceY, sourcePosition, targetX, targetY, targetPosition } = edge;
  const isReceiving = useEditorState(({ receivingWire }) => receivingWire === id);
  const ends = { sourceX, sourceY, sourcePosition, targetX, targetY, targetPosition };
  const isWellBelow = targetY - ABOVE_A_CARD > sourceY + 24;
  const [path, x, y] =
    targetX < sourceX - 24
      ? getSmoothStepPath({
          ...ends,
          borderRadius: 14,
          offset: 18,
          centerY: isWellBelow ? targetY - ABOVE_A_CARD : undefined,
        })
      : getBezierPath(ends);
  return (
    <>
      <BaseEdge path={path} className={isReceiving ? "receiving" : undefined} />
      {selected && <InsertHere wire={id} x={x} y={y} />}
    </>
  );
}

function InsertHere({ wire, x, y }: { wire: string; x: number; y: number }) {
  const [editor, isAlone] = [useEditor(), useEditorState((state) => Boolean(onlySelectedWire(state)))];
  if (editor.isReadOnly || !isAlone) return null;

  function open({ currentTarget }: MouseEvent) {
    const { right, top } = currentTarget.getBoundingClientRect();
    editor.set({ palette: { wire, at: { x: right, y: top } } });
  }

  return (
    <EdgeLabelRenderer>
      <div className="edge-plus nopan" style={{ transform: `translate(-50%, -50%) translate(${x}px, ${y}px)` }}>
        <IconButton icon={Plus} label={t("Insert a node…")} onClick={open} />
      </div>
    </EdgeLabelRenderer>
  );
}
