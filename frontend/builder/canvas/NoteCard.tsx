import { type NodeProps, NodeResizer } from "@xyflow/react";
import { t } from "../../shared/phrases";
import { pick } from "../../shared/translations";
import { useEditor } from "./editor";
import { type Note, NOTE_SIDES } from "./notes";

export function NoteCard({ data, selected }: Pick<NodeProps<Note>, "data" | "selected">) {
  const [{ isReadOnly }, text] = [useEditor(), pick(data.text)];
  return (
    <>
      <div className={`sticky-note ${text ? "" : "muted"}`} data-color={data.color}>
        {text || t("An empty note")}
      </div>
      {selected && !isReadOnly && <NodeResizer minWidth={NOTE_SIDES.least} minHeight={NOTE_SIDES.least} />}
    </>
  );
}
