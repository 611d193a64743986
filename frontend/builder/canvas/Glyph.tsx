import { createElement, type CSSProperties } from "react";
import { colorOf, iconOf } from "./kinds";

/** A kind's icon, on the kind's colour. */
export const Glyph = ({ kind }: { kind: string }) => (
  <span className="glyph of-kind" style={{ "--kind": colorOf(kind) } as CSSProperties}>
    {createElement(iconOf(kind))}
  </span>
);
