// A tool as it is being edited, on its own page or over the canvas.

import { t } from "../../shared/phrases";
import { type Api, call, queries, useAction, useCatalog, useGet } from "../api";
import { withFindingsReworded } from "../forms/findings";
import { changed, fieldsOf, listOf, textOf } from "../json";
import { askingWhen } from "../releases/asking";
import { toast } from "../ui/Feedback";
import { Advice } from "./Advice";
import { ConnectAccount } from "./ConnectAccount";
import { guardable, namesIn, orNothing, useGuardable, withDefaults } from "./guards/defaults";
import { Marks } from "./guards/Marks";
import { PasteCurl } from "./PasteCurl";
import { ToolForm, useFormWords } from "./ToolForm";
import { TryTool } from "./TryTool";
import { keep, type Typed, useUnsaved } from "./unsaved";

export const NEW_TOOL = { tool: { kind: "http", effect: "write", confirm: true, config: {} }, version: 0 };

/** `name` is empty for a new tool. `onLeave` gets the name that it was saved under, or nothing if it was not saved. */
export function useToolEditing(name: string, stored: Api["StoredTool"], onLeave: (saved?: string) => void) {
  const [{ tools, switched_off: off }, { data: allUses }] = [useCatalog(), useGet("/tools/uses", {})];
  const edited = useUnsaved(({ edits }) => edits.get(name));
  const effect = tools.find((each) => each.name === name)?.effect;
  const savedAsAWrite = effect === "read" ? [] : namesIn(stored.tool.parameters);
  const typed: Typed = edited ?? { ...stored, secrets: {}, example: {}, decided: savedAsAWrite };
  const { tool, secrets, version, decided } = typed;
  const change = (fields: Partial<Typed>) => keep(name, { ...typed, ...fields });
  const reword = useFormWords(tool);
  const uses = allUses && (Object.hasOwn(allUses, name) ? allUses[name] : []);

  function leave(saved?: string) {
    onLeave(saved);
    queries.removeQueries({ queryKey: ["/tool"] });
    keep(name, undefined);
  }

  const asItRuns = { effect, ...tool };
  const { paths, taken_from: defaults } = useGuardable(asItRuns);
  const sources = fieldsOf(withDefaults(tool, defaults, decided).taken_from);

  function setSource(path: string, source: unknown) {
    const next = orNothing(changed(fieldsOf(tool.taken_from), { [path]: source }));
    change({ tool: changed(tool, { taken_from: next }), decided: [...decided, path] });
  }

  const save = useAction(
    async () => {
      // Asked afresh, as the defaults on the screen may be a moment behind the typing.
      const guarded = withDefaults(tool, (await guardable(asItRuns)).taken_from, decided);
      return askingWhen((live) => call("put", "/tool", { live, body: { tool: guarded, secrets, version } }));
    },
    (saved) => {
      const isLive = uses?.some((use) => use.is_live);
      toast(isLive ? t("Saved. Live workflows get this version when you publish them again.") : t("Saved"));
      leave(textOf(saved.tool.name));
    },
  );

  return {
    name,
    typed,
    uses,
    change,
    guarding: { paths, sources, onChange: setSource },
    oncePer: listOf(stored.tool.once_per).map(textOf),
    isEdited: Boolean(edited),
    isOff: off.includes(name),
    isSaving: save.isPending,
    error: withFindingsReworded(save.error, reword),
    save: () => save.mutate(),
    discard: () => leave(),
  };
}

/** A button with form="tool" saves it. */
export function ToolFields({ editing }: { editing: ReturnType<typeof useToolEditing> }) {
  const { name, typed, change, guarding, oncePer, isEdited, save } = editing;
  const { tool, secrets } = typed;
  return (
    <div className="two-columns">
      <div className="stack">
        {tool.kind === "http" && <PasteCurl typed={typed} isNew={!name} onChange={change} />}
        <form
          id="tool"
          className="stack"
          onSubmit={(event) => {
            event.preventDefault();
            save();
          }}
        >
          <ToolForm
            tool={tool}
            isNew={!name}
            newSecrets={Object.keys(secrets)}
            guarding={guarding}
            onChange={(next) => change({ tool: next })}
          />
        </form>
        {oncePer.length > 0 && <Marks tool={name} paths={oncePer} />}
      </div>
      <div className="stack following">
        <Advice tool={tool} secrets={secrets} isUntouched={!name && !isEdited} onChange={change} />
        {Boolean(fieldsOf(tool.config).connect) && (
          <section className="sheet padded stack" aria-label={t("Connection")}>
            <h2>{t("Connection")}</h2>
            <ConnectAccount typed={{ tool, secrets, server: {}, prefix: "" }} />
          </section>
        )}
        {tool.kind !== "workflow" && <TryTool key={JSON.stringify(typed.example)} typed={typed} />}
      </div>
    </div>
  );
}
