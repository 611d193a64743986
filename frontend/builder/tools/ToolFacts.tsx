import { t } from "../../shared/phrases";
import type { Api } from "../api";
import { typeOf } from "../forms/parameters";
import { TYPE_NAMES } from "../forms/SchemaEditor";
import { fieldsOf, listOf, pretty, textOf } from "../json";
import { Dialog } from "../ui/Dialog";
import { Badge } from "../ui/Feedback";
import { Block, Table } from "../ui/Page";
import { EffectBadge } from "./EffectBadge";

function typeName(type: unknown): string {
  const known = typeOf({ type });
  return known ? t(TYPE_NAMES[known]) : textOf(type);
}

/** What anyone may read of a tool. Where it sends its calls is for admins. */
export function ToolFacts({ tool, onClose }: { tool: Api["ToolSummary"]; onClose: () => void }) {
  const { name, description, effect, parameters } = tool;
  const rows = Object.entries(fieldsOf(parameters.properties)).map(([key, each]) => [key, fieldsOf(each)] as const);
  return (
    <Dialog isWide title={name} onClose={onClose}>
      <div className="stack">
        <p className="breaking">
          <EffectBadge effect={effect} /> {description}
        </p>
        {rows.length > 0 && (
          <Table headings={[t("Parameter"), t("Type"), t("Description")]}>
            {rows.map(([key, schema]) => (
              <tr key={key}>
                <td>
                  <span className="mono">{key}</span>{" "}
                  {listOf(parameters.required).includes(key) && <Badge>{t("Required")}</Badge>}
                </td>
                <td>
                  {[schema.type].flat().map(typeName).join(" | ")}
                  <small>{listOf(schema.enum).map(textOf).join(", ")}</small>
                </td>
                <td>{textOf(schema.description ?? schema.title)}</td>
              </tr>
            ))}
          </Table>
        )}
        <details open={!rows.length}>
          <summary>{t("The whole schema")}</summary>
          <Block label={t("Parameters")}>{pretty(parameters)}</Block>
        </details>
        <small>{t("You can read this tool. Only an admin can change it, or see where it sends its calls.")}</small>
      </div>
    </Dialog>
  );
}
