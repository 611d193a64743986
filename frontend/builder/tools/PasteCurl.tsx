import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { type Api, call } from "../api";
import { withProperty, withRequired } from "../forms/parameters";
import { changed, type Fields, fieldsOf } from "../json";
import { Button } from "../ui/Buttons";
import { Failure, toast } from "../ui/Feedback";
import { t } from "../words";
import type { Typed } from "./unsaved";

interface Props {
  typed: Typed;
  isNew: boolean;
  onChange: (fields: Partial<Typed>) => void;
}

/** The request is replaced. What a person has already written about the tool and its parameters stays. */
function merged({ tool }: Typed, pasted: Api["Pasted"], isNew: boolean): Partial<Typed> {
  let parameters: Fields = { type: "object", ...fieldsOf(tool.parameters) };
  for (const [name, field] of Object.entries(fieldsOf(fieldsOf(pasted.tool.parameters).properties))) {
    if (Object.hasOwn(fieldsOf(parameters.properties), name)) continue;
    parameters = withRequired(withProperty(parameters, name, field), name, true);
  }
  const { config, effect, confirm, name } = pasted.tool;
  const safety =
    isNew || (tool.effect === "read" && effect !== "read")
      ? { effect, confirm: tool.confirm === "staff" ? "staff" : confirm }
      : {};
  const next = changed(tool, { name: tool.name || name, config, parameters, ...safety });
  return { tool: next, secrets: pasted.secrets, example: pasted.example };
}

export function PasteCurl({ typed, isNew, onChange }: Props) {
  const [command, setCommand] = useState("");
  const read = useMutation({
    mutationFn: (text: string) => call("post", "/tool/curl", { body: { command: text } }),
    onSuccess(pasted) {
      onChange(merged(typed, pasted, isNew));
      setCommand("");
      const names = Object.keys(pasted.secrets).join(", ");
      toast(names ? t("Filled in. Its credentials will be stored as secrets: {names}", { names }) : t("Filled in."));
    },
  });
  return (
    <details className="sheet padded" open={isNew}>
      <summary>{t("Start from a cURL command")}</summary>
      <div className="stack tight">
        <textarea
          className="mono"
          rows={3}
          spellCheck={false}
          aria-label={t("cURL command")}
          placeholder="curl https://api.example.com/orders/A1001 -H 'Authorization: Bearer …'"
          value={command}
          onChange={(event) => setCommand(event.target.value)}
        />
        <Failure error={read.error} />
        <div className="row">
          <Button disabled={!command.trim()} isBusy={read.isPending} onClick={() => read.mutate(command)}>
            {t("Fill in the form")}
          </Button>
          <small>{t("Its values become parameters, and its credentials become secrets.")}</small>
        </div>
      </div>
    </details>
  );
}
