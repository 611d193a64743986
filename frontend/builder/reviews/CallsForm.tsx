import { Plus, X } from "lucide-react";
import type { Api } from "../api";
import { SchemaForm } from "../forms/SchemaForm";
import { fieldsOf } from "../json";
import { Button, IconButton } from "../ui/Buttons";
import { Select } from "../ui/Field";
import { t } from "../words";

type Call = Api["ExampleCall"];

interface Props {
  tools: Api["Reviewable"]["tools"];
  calls: Call[];
  onChange: (calls: Call[]) => void;
}

export function CallsForm({ tools, calls, onChange }: Props) {
  const names = Object.keys(tools);

  /** Arguments that the other tool also has stay filled in. */
  function withTool({ arguments: given }: Call, tool: string): Call {
    const known = fieldsOf(tools[tool]?.properties);
    return { tool, arguments: Object.fromEntries(Object.entries(given).filter(([name]) => name in known)) };
  }

  return (
    <div className="stack tight">
      {calls.map((each, index) => (
        <div key={index} className="property">
          <div className="row">
            <Select
              label={t("Tool")}
              value={each.tool}
              options={names}
              onChange={(tool) => onChange(calls.with(index, withTool(each, tool)))}
            />
            <IconButton icon={X} label={t("Remove")} onClick={() => onChange(calls.toSpliced(index, 1))} />
          </div>
          <SchemaForm
            key={`${each.tool} ${calls.length}`}
            schema={tools[each.tool] ?? {}}
            value={each.arguments}
            onChange={(given) => onChange(calls.with(index, { ...each, arguments: given }))}
          />
        </div>
      ))}
      {!calls.length && <p className="muted">{t("No tool")}</p>}
      <div className="row">
        <Button
          className="quiet small"
          icon={Plus}
          onClick={() => onChange([...calls, { tool: names[0] ?? "", arguments: {} }])}
        >
          {t("Add a call")}
        </Button>
      </div>
    </div>
  );
}
