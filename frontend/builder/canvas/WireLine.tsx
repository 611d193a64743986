import { BaseEdge, type EdgeProps, getBezierPath, getSmoothStepPath } from "@xyflow/react";
import type { Wire } from "./drawing";

const ABOVE_A_CARD = 62; // from the dot on its left, with room for a run's time

/** An edge curves to the right. One that goes back, as to the next row, keeps to the gaps between the cards. */
export function WireLine({ sourceX, sourceY, sourcePosition, targetX, targetY, targetPosition }: EdgeProps<Wire>) {
  const ends = { sourceX, sourceY, sourcePosition, targetX, targetY, targetPosition };
  const isWellBelow = targetY - ABOVE_A_CARD > sourceY + 24;
  const [path] =
    targetX < sourceX - 24
      ? getSmoothStepPath({
          ...ends,
          borderRadius: 14,
          offset: 18,
          centerY: isWellBelow ? targetY - ABOVE_A_CARD : undefined,
        })
      : getBezierPath(ends);
  return <BaseEdge path={path} />;
}
