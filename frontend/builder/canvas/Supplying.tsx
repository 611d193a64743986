import { Code, Wrench } from "lucide-react";
import { t } from "../../shared/phrases";
import { type Fields, fieldsOf, textOf } from "../json";
import { Button } from "../ui/Buttons";
import type { Card } from "./drawing";
import { useEditor, useEditorState } from "./editor";

/** Turns a missing node into a real one. It keeps its id, edges and arguments, so later nodes need no change. */
export function Supplying({ id, data }: Pick<Card, "id" | "data">) {
  const editor = useEditor();
  // One that no edge leads to stands for an agent's tool or a setting, which no node in its place would supply.
  const isAStep = useEditorState(({ drawing }) => drawing.wires.some(({ target }) => target === id));
  const [given, original] = [fieldsOf(data.config.arguments), textOf(data.config.original)];
  const comments = original && `${original.replace(/^/gm, "# ")}\n`;
  const code = /^def main\(/m.test(original)
    ? original
    : `${comments}def main(${Object.keys(given).join(", ")}):\n    raise NotImplementedError\n`;

  const become = (kind: string, config: Fields) =>
    editor.edit((drawing) => ({
      ...drawing,
      cards: drawing.cards.map((card) =>
        card.id === id ? { ...card, data: { ...card.data, kind, config: { ...config, arguments: given } } } : card,
      ),
    }));

  if (!isAStep) return null;
  return (
    <div className="row wrap">
      <Button icon={Wrench} onClick={() => become("tool", {})}>
        {t("Use a tool here")}
      </Button>
      <Button icon={Code} onClick={() => become("code", { code })}>
        {t("Use Python here")}
      </Button>
    </div>
  );
}
