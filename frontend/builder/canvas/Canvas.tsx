import { Background, type NodeChangeset, type OnConnectEnd, ReactFlow, SelectionMode } from "@xyflow/react";
import { type CSSProperties, type DragEvent, useMemo } from "react";
import { t } from "../../shared/phrases";
import type { Api } from "../api";
import { parseJson } from "../json";
import { type Blueprint, DRAGGED, useAddNode } from "./adding";
import { canConnect, type Card, connected, type Drawing, type Wire } from "./drawing";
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
  "edge.a11yDescription.default": t("Enter selects it, and Delete removes it."),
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
      if (isResizing || changes.getByType("position").length)
        editor.edit((drawing) => withNotes(afterMoving(drawing, cardsOf(drawing), editor.kinds)), "move");
      else editor.show((drawing) => withNotes({ ...drawing, cards: cardsOf(drawing) }));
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
  const [editor, add, enlargement] = [useEditor(), useAddNode(), useEnlargement()];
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

  function onDrop(event: DragEvent) {
    const dragged = event.dataTransfer.getData(DRAGGED);
    event.preventDefault();
    if (dragged) add(parseJson(dragged) as Blueprint, { at: { x: event.clientX - 24, y: event.clientY } });
  }

  return (
    <div
      className={`canvas ${enlargement >= NAMES_ONLY_FROM ? "far" : ""}`}
      style={{ "--enlarged": enlargement } as CSSProperties}
      onDragOver={(event) => event.preventDefault()}
      onDrop={onDrop}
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
