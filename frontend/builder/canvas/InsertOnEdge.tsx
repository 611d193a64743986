import { useMemo, useState } from "react";
import { useShallow } from "zustand/shallow";
import { t } from "../../shared/phrases";
import { Button } from "../ui/Buttons";
import { LabelledSelect } from "../ui/Field";
import { focusThePanel } from "./adding";
import type { Wire } from "./drawing";
import { useEditor, useEditorState } from "./editor";
import { inserted, wiresFor } from "./inserting";
import { titleOf } from "./kinds";

/** For a node with no edges: what dropping it on an edge does, without a mouse. */
export function InsertOnEdge({ id }: { id: string }) {
  const editor = useEditor();
  const wires = useEditorState(useShallow(({ drawing }) => wiresFor(drawing, id, editor.kinds)));
  const [chosen, choose] = useState("");
  const options = useMemo(() => {
    const titles = new Map(editor.state.drawing.cards.map((card) => [card.id, titleOf(card)]));
    const from = ({ source, data }: Wire) => `${titles.get(source)}${data.port === "out" ? "" : ` (${data.port})`}`;
    return wires.map((wire): [string, string] => [wire.id, `${from(wire)} → ${titles.get(wire.target)}`]);
  }, [editor, wires]);
  if (!wires.length) return null;

  function insert() {
    editor.edit((drawing) => inserted(drawing, id, chosen, editor.kinds));
    focusThePanel();
  }

  return (
    <div className="row bottom">
      <LabelledSelect
        label={t("Insert it on an edge")}
        value={chosen}
        options={[["", t("Choose…")], ...options]}
        onChange={choose}
      />
      <Button disabled={!chosen} onClick={insert}>
        {t("Insert")}
      </Button>
    </div>
  );
}
