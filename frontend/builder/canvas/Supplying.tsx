import { Code, Wrench } from "lucide-react";
import { t } from "../../shared/phrases";
import { type Fields, fieldsOf, textOf } from "../json";
import { Button } from "../ui/Buttons";
import type { Card } from "./drawing";
import { useEditor } from "./editor";

/** Turns a missing node into a real one. It keeps its id, edges and arguments, so later nodes need no change. */
export function Supplying({ id, data }: Pick<Card, "id" | "data">) {
  const editor = useEditor();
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
