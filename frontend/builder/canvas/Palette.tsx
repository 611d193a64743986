import { Plus } from "lucide-react";
import { type DragEvent, useMemo } from "react";
import { t } from "../../shared/phrases";
import { Chooser } from "../ui/Chooser";
import { Floating } from "../ui/Dialog";
import { type PaletteCall, useEditor } from "./editor";
import { type Entry, useAddEntry, useEntries } from "./entries";
import { Glyph } from "./Glyph";
import { onwardPort } from "./inserting";
import { usePaletteDrag } from "./dropping";

const MOST_OF_A_GROUP = 40;

export function Palette({ call }: { call?: PaletteCall }) {
  const [editor, entries, add] = [useEditor(), useEntries(), useAddEntry()];
  const groups = useMemo(
    () =>
      call?.wire
        ? entries.map(({ title, items }) => ({ title, items: items.filter((each) => onwardPort(each, editor.kinds)) }))
        : entries,
    [entries, call, editor],
  );

  const dragging = (entry: Entry) => ({
    draggable: true,
    onDragStart(event: DragEvent) {
      event.dataTransfer.setData("application/x-callboard-node", entry.key); // Firefox drags nothing without data
      usePaletteDrag.setState({ entry });
    },
    onDragEnd() {
      usePaletteDrag.setState({ entry: undefined });
      editor.set({ receivingWire: undefined });
    },
  });

  return (
    <div className="palette">
      <Chooser
        label={t("Search nodes and tools")}
        listLabel={t("Nodes and tools")}
        placeholder={call?.wire ? t("Insert a node…") : t("Add a node…")}
        shortcut={call ? undefined : "/"}
        groups={groups}
        most={MOST_OF_A_GROUP}
        draw={({ kind, title, description, isANewTool }) => (
          <>
            {isANewTool ? (
              <span className="glyph plain">
                <Plus />
              </span>
            ) : (
              <Glyph kind={kind} />
            )}
            <div>
              <strong className="clipped">{title}</strong> <small>{description}</small>
            </div>
          </>
        )}
        propsOf={call ? undefined : dragging}
        foot={(entry) =>
          !call && (
            <p className="chooser-foot" aria-hidden>
              <span>{entry?.description}</span>
              <span>{t("Click to add a node, or drag it onto the canvas or an edge.")}</span>
            </p>
          )
        }
        onChoose={(entry) => add(entry, call)}
      />
    </div>
  );
}

export function FloatingPalette({ call }: { call: PaletteCall }) {
  const editor = useEditor();
  const { x, y } = call.at ?? { x: innerWidth / 2 - 160, y: 120 };
  return (
    <Floating
      label={t("Add a node…")}
      className="floating"
      style={{ left: Math.min(x, innerWidth - 330), top: Math.max(Math.min(y - 20, innerHeight - 420), 8) }}
      onClose={() => editor.set({ palette: null })}
    >
      <Palette call={call} />
    </Floating>
  );
}
