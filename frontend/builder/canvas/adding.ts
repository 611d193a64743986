import { useReactFlow, type XYPosition } from "@xyflow/react";
import { t } from "../../shared/phrases";
import { useCatalog } from "../api";
import { type Fields, fieldsOf } from "../json";
import { toast } from "../ui/Feedback";
import { type Card, type Drawing, type Kinds, pasted, type Port, portsOf } from "./drawing";
import { type Editor, onlySelected, onlySelectedWire, type PaletteCall, type State, useEditor } from "./editor";
import { boxesIn, boxOf, cardsIn, GAP, loopAt, WIDTH } from "./frames";
import { inserted, onwardPort } from "./inserting";
import { clearOf, clearPlace } from "./layout";
import { isBare, lastPortIn, putAfter } from "./loops";
import { BLANK_NOTE, MOST_NOTES } from "./notes";
import { isInside, loopOf } from "./paths";
import { canvasArea } from "./viewport";

export interface Blueprint {
  id: string;
  kind: string;
  config: Fields;
}

/** After an edit that has removed the focused control, so that the keyboard goes on in the node's settings. */
export function focusThePanel(): void {
  setTimeout(
    () => document.activeElement === document.body && document.querySelector<HTMLElement>(".panel-body")?.focus(),
  );
}

function freePort(drawing: Drawing, card: Card | undefined, kinds: Kinds): Port | undefined {
  const isTaken = (port: string) => drawing.wires.some(({ source, data }) => source === card?.id && data.port === port);
  const port = card && portsOf(card.data, kinds).find((each) => each !== "error" && !isTaken(each));
  return card && port ? { node: card.id, port } : undefined;
}

export function useCanvasCentre(): () => XYPosition {
  const flow = useReactFlow();
  return () => {
    const { x, y, width, height } = canvasArea();
    return flow.screenToFlowPosition({ x: x + width / 2, y: y + height / 2 });
  };
}

/** With no place given, a node follows the selected one's first free port. In a body it goes before the end. */
function portToFollow(state: State, { from }: PaletteCall, pointer: XYPosition | undefined, kinds: Kinds) {
  const { drawing } = state;
  if (from) return from;
  if (pointer)
    return isBare(drawing, loopAt(drawing, pointer)) ? lastPortIn(drawing, loopAt(drawing, pointer)) : undefined;
  const last = onlySelected(state) ?? drawing.cards.find(({ data }) => data.kind === "start");
  const loop = loopOf(last?.id ?? "");
  return freePort(drawing, last, kinds) ?? lastPortIn(drawing, loop, last?.data.kind === "end" ? undefined : last?.id);
}

/** A new card goes after a port, at the pointer, or in the middle of the view. */
function withCardAdded(
  editor: Editor,
  piece: Drawing,
  call: PaletteCall,
  pointer: XYPosition | undefined,
  centre: XYPosition,
) {
  const [{ drawing }, { kinds }] = [editor.state, editor];
  const from = portToFollow(editor.state, call, pointer, kinds);
  const selected = onlySelected(editor.state);
  const loop = from ? loopOf(from.node) : pointer ? loopAt(drawing, pointer) : loopOf(selected?.id ?? "");
  const before = drawing.cards.find(({ id }) => id === from?.node) ?? (loop ? selected : undefined);
  const beside = before && { x: before.position.x + boxOf(before, kinds).width + GAP.x, y: before.position.y };
  const usual = beside ?? { x: centre.x - WIDTH / 2, y: centre.y };
  const makesRoom = (card: Card) => card.data.kind === "end" && from && lastPortIn(drawing, loop, from.node);
  const inTheWay = cardsIn(drawing.cards, loop).filter((card) => !makesRoom(card));
  // Not in the frame of some other loop, where it would only seem to be inside.
  const isAtThePointer = pointer && (call.from || !from) && isInside(`${loop}/`, loopAt(drawing, pointer));
  const position = isAtThePointer
    ? { x: pointer.x, y: pointer.y - 30 }
    : clearPlace(inTheWay, usual, kinds, piece.cards[0]?.frame);

  const added = pasted(drawing, piece, position, loop);
  const id = added.cards.find((card) => card.selected)?.id ?? "";
  return from ? putAfter(added, from, id, kinds) : added;
}

/** It goes on the edge that the call names, or else on the selected one, unless the call has another place for it. */
function withCardOnAnEdge(editor: Editor, piece: Drawing, call: PaletteCall): Drawing | undefined {
  const [{ drawing }, { kinds }, [card]] = [editor.state, editor, piece.cards];
  const selected = call.at || call.from ? undefined : onlySelectedWire(editor.state);
  const wire = drawing.wires.find(({ id }) => id === call.wire) ?? selected;
  if (!wire || !card || !onwardPort(card.data, kinds)) return undefined;
  const added = pasted(drawing, piece, card.position, loopOf(wire.source));
  return inserted(added, added.cards.find((each) => each.selected)?.id ?? "", wire.id, kinds);
}

export function useAddNode(): (blueprint: Blueprint, call?: PaletteCall) => void {
  const [editor, flow, centre] = [useEditor(), useReactFlow(), useCanvasCentre()];
  const [firstModel] = useCatalog().models;

  return ({ id: wanted, kind, config }, call = {}) => {
    const { drawing } = editor.state;
    const fields = Object.entries(fieldsOf(editor.kinds.get(kind)?.schema.properties));
    const inUse = (name: string) => drawing.cards.findLast(({ data }) => data.config[name])?.data.config[name];
    const models = fields
      .filter(([, field]) => firstModel && fieldsOf(field)["x-widget"] === "model")
      .map(([name]) => [name, inUse(name) ?? firstModel]);
    const node = { id: wanted, kind, config: { ...Object.fromEntries(models), ...config } };
    const piece = editor.drawn({ ...drawing.settings, nodes: [node], edges: [], notes: [] });

    const pointer = call.at && flow.screenToFlowPosition(call.at);
    editor.edit(() => withCardOnAnEdge(editor, piece, call) ?? withCardAdded(editor, piece, call, pointer, centre()));
    editor.set({ palette: null });
    focusThePanel();
  };
}

export function useAddNote(): () => void {
  const [editor, centre] = [useEditor(), useCanvasCentre()];
  return () => {
    const { drawing } = editor.state;
    if (drawing.notes.length >= MOST_NOTES) return toast(t("A canvas holds {count} notes.", { count: MOST_NOTES }));
    const piece = editor.drawn({ ...drawing.settings, nodes: [], edges: [], notes: [BLANK_NOTE] });
    const wanted = { x: centre().x - BLANK_NOTE.width / 2, y: centre().y - BLANK_NOTE.height / 2 };
    editor.edit(() => pasted(drawing, piece, clearOf(boxesIn(drawing, editor.kinds), wanted, BLANK_NOTE)));
  };
}
