import { useReactFlow, type XYPosition } from "@xyflow/react";
import { useCatalog } from "../api";
import { type Fields, fieldsOf } from "../json";
import { type Card, connected, type Drawing, freeId, type Kinds, type Port, portsOf, selecting } from "./drawing";
import { onlySelected, type PaletteCall, useEditor } from "./editor";
import { clearPlace, GAP, WIDTH } from "./layout";
import { canvasArea } from "./viewport";

export interface Blueprint {
  id: string;
  kind: string;
  config: Fields;
}

export const DRAGGED = "application/x-callboard-node";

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

/** With no place given, a node follows the selected one's first free port. */
export function useAddNode(): (blueprint: Blueprint, call?: PaletteCall) => void {
  const [editor, flow, centre] = [useEditor(), useReactFlow(), useCanvasCentre()];
  const [firstModel] = useCatalog().models;

  return ({ id: wanted, kind, config }, { at, from: dragged } = {}) => {
    const { drawing } = editor.state;
    const last = onlySelected(editor.state) ?? drawing.cards.find(({ data }) => data.kind === "start");
    const from = dragged ?? (at ? undefined : freePort(drawing, last, editor.kinds));
    const before = drawing.cards.find(({ id }) => id === from?.node)?.position;
    const pointer = at && flow.screenToFlowPosition(at);
    const usual = before ? { x: before.x + WIDTH + GAP.x, y: before.y } : { x: centre().x - WIDTH / 2, y: centre().y };
    const position = pointer ? { x: pointer.x, y: pointer.y - 22 } : clearPlace(drawing, usual, editor.kinds);

    const fields = Object.entries(fieldsOf(editor.kinds.get(kind)?.schema.properties));
    const inUse = (name: string) => drawing.cards.findLast(({ data }) => data.config[name])?.data.config[name];
    const models = fields
      .filter(([, field]) => firstModel && fieldsOf(field)["x-widget"] === "model")
      .map(([name]) => [name, inUse(name) ?? firstModel]);
    const id = freeId(
      wanted,
      drawing.cards.map((card) => card.id),
    );
    const card: Card = {
      id,
      type: "card",
      position,
      data: { kind, config: { ...Object.fromEntries(models), ...config } },
    };
    const added = selecting({ ...drawing, cards: [...drawing.cards, card] }, [id]);
    editor.edit(() => (from ? connected(added, from, id) : added));
    editor.set({ palette: null });
    setTimeout(
      () => document.activeElement === document.body && document.querySelector<HTMLElement>(".panel-body")?.focus(),
    );
  };
}
