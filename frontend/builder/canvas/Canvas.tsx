import { Background, type NodeChangeset, type OnConnectEnd, ReactFlow, SelectionMode } from "@xyflow/react";
import { type CSSProperties, type MouseEvent, useMemo } from "react";
import { t } from "../../shared/phrases";
import type { Api } from "../api";
import { textOf } from "../json";
import { canConnect, type Card, connected, type Drawing, type Wire } from "./drawing";
import { followDrag, usePaletteDrop } from "./dropping";
import { type Editor, useEditor, useEditorState } from "./editor";
import { ToolsContext } from "./HangingTools";
import { lit } from "./lights";
import { afterMoving } from "./loops";
import { NodeCard } from "./NodeCard";
import { NoteCard } from "./NoteCard";
import type { Note } from "./notes";
import { useShortcuts } from "./shortcuts";
import { Minimap, ViewControls } from "./ViewControls";
import { useEnlargement, useFollowingView } from "./viewport";
import { WireLine } from "./WireLine";

const NODE_TYPES = { card: NodeCard, note: NoteCard };
const EDGE_TYPES = { default: WireLine };
const NAMES_ONLY_FROM = 1.3; // an enlargement at which a card has no room left for its summary
const ADDS_TO_SELECTION = ["Shift", "Meta", "Control"];
const NO_LINK_OUT = { hideAttribution: true };
const LABELS = {
  "controls.ariaLabel": t("View"),
  "controls.zoomIn.ariaLabel": t("Zoom in"),
  "controls.zoomOut.ariaLabel": t("Zoom out"),
  "minimap.ariaLabel": t("Minimap"),
  "node.a11yDescription.default": t("Enter selects it, the arrow keys move it, and Delete removes it."),
  "edge.a11yDescription.default": t(
    "Enter selects it. Then the slash key inserts a node, and Delete removes the edge.",
  ),
};

function handlersFor(editor: Editor) {
  const onConnectEnd: OnConnectEnd = (event, { isValid, fromNode, fromHandle }) => {
    if (isValid || !fromNode || fromHandle?.type !== "source") return;
    const { clientX: x, clientY: y } =
      "changedTouches" in event ? (event.changedTouches[0] ?? new MouseEvent("")) : event;
    const from = { node: fromNode.id, port: decodeURIComponent(fromHandle.id ?? "") };
    const under = document.elementFromPoint(x, y);
    const target = under?.closest<HTMLElement>(".react-flow__node-card")?.dataset.id;
    if (target && canConnect(editor.state.drawing, from.node, target))
      editor.edit((drawing) => connected(drawing, from, target));
    else if (!target && under?.closest(".canvas")) editor.set({ palette: { at: { x, y }, from } });
  };
  return {
    onConnectEnd,
    onMove(byHand) {
      if (byHand) editor.noteViewMoved();
    },
    onNodesChange(changes: NodeChangeset<Card | Note>) {
      const cardsOf = ({ cards }: Drawing) => changes.applyTo(cards) as Card[];
      const withNotes = (drawing: Drawing) => ({ ...drawing, notes: changes.applyTo(drawing.notes) as Note[] });
      const isResizing = changes.getByType("dimensions").some(({ resizing }) => resizing);
      const isMoving = changes.getByType("position").length > 0;
      if (isMoving && followDrag(editor, cardsOf(editor.state.drawing))) return;
      if (isResizing || isMoving)
        editor.edit((drawing) => withNotes(afterMoving(drawing, cardsOf(drawing), editor.kinds)), "move");
      else editor.show((drawing) => withNotes({ ...drawing, cards: cardsOf(drawing) }));
    },
    onNodeDoubleClick({ target }: MouseEvent, { data }: Card | Note) {
      const row = target instanceof Element ? target.closest<HTMLElement>("[data-tool]") : null;
      const name = row?.dataset.tool ?? ("config" in data && textOf(data.config.tool));
      if (name) editor.set({ tool: { name } });
    },
    onEdgesChange: (changes) => editor.show((drawing) => ({ ...drawing, wires: changes.applyTo(drawing.wires) })),
    onConnect: ({ source, sourceHandle, target }) =>
      editor.edit((drawing) =>
        connected(drawing, { node: source, port: decodeURIComponent(sourceHandle ?? "") }, target),
      ),
    isValidConnection: ({ source, target }) => canConnect(editor.state.drawing, source, target),
  } satisfies Parameters<typeof ReactFlow<Card | Note, Wire>>[0];
}

export function Canvas({ tools }: { tools: Api["ToolSummary"][] }) {
  const [editor, dropping, enlargement] = [useEditor(), usePaletteDrop(), useEnlargement()];
  const cards = useEditorState(({ drawing }) => drawing.cards);
  const wires = useEditorState(({ drawing }) => drawing.wires);
  const lights = useEditorState((state) => state.lights);
  const notes = useEditorState(({ drawing }) => drawing.notes);
  const nodes = useMemo(() => [...cards, ...notes], [cards, notes]);
  const toolsByName = useMemo(() => new Map(tools.map((tool) => [tool.name, tool])), [tools]);
  const edges = useMemo(() => (lights ? wires.map((wire) => lit(wire, lights)) : wires), [wires, lights]);
  const handlers = useMemo(() => handlersFor(editor), [editor]);
  useShortcuts();
  useFollowingView();

  return (
    <div
      className={`canvas ${enlargement >= NAMES_ONLY_FROM ? "far" : ""}`}
      style={{ "--enlarged": enlargement } as CSSProperties}
      {...dropping}
    >
      <ToolsContext value={toolsByName}>
        <ReactFlow<Card | Note, Wire>
          aria-label={t("Canvas")}
          nodes={nodes}
          edges={edges}
          nodeTypes={NODE_TYPES}
          edgeTypes={EDGE_TYPES}
          {...handlers}
          nodesDraggable={!editor.isReadOnly}
          nodesConnectable={!editor.isReadOnly}
          selectNodesOnDrag={false}
          connectOnClick={false}
          deleteKeyCode={null}
          multiSelectionKeyCode={ADDS_TO_SELECTION}
          selectionMode={SelectionMode.Partial}
          minZoom={0.05}
          proOptions={NO_LINK_OUT}
          ariaLabelConfig={LABELS}
        >
          <Background gap={20} />
          <ViewControls />
          <Minimap />
        </ReactFlow>
      </ToolsContext>
      {cards.length === 1 && !editor.isReadOnly && (
        <p className="canvas-hint">{t("Click a node on the left, or drag from the dot on start to an empty place.")}</p>
      )}
    </div>
  );
}
