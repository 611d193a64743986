import { Copy, Pencil, Power, Trash2 } from "lucide-react";
import { useState } from "react";
import { useLocation, useSearchParams } from "wouter";
import { t } from "../../shared/phrases";
import { type Api, call, queries, useAction, useCatalog, useGet } from "../api";
import { withFindingsReworded } from "../forms/findings";
import { changed, fieldsOf, listOf, textOf } from "../json";
import { askingWhen } from "../releases/asking";
import { Button, IconButton } from "../ui/Buttons";
import { FormDialog } from "../ui/Dialog";
import { Failure, Loaded, Note, toast } from "../ui/Feedback";
import { Page } from "../ui/Page";
import { Advice } from "./Advice";
import { ConnectAccount } from "./ConnectAccount";
import { guardable, namesIn, orNothing, useGuardable, withDefaults } from "./guards/defaults";
import { Marks } from "./guards/Marks";
import { Naming } from "./Naming";
import { PasteCurl } from "./PasteCurl";
import { ToolForm, useFormWords } from "./ToolForm";
import { TryTool } from "./TryTool";
import { keep, type Typed, useUnsaved } from "./unsaved";
import { Uses } from "./Uses";

const NEW_TOOL = { tool: { kind: "http", effect: "write", confirm: true, config: {} }, version: 0 };

export function ToolPage() {
  const name = useSearchParams()[0].get("name") ?? "";
  const stored = useGet("/tool", { name }, { enabled: Boolean(name), gcTime: 0 });
  return name ? (
    <Loaded query={stored}>{(tool) => <ToolEditor key={name} name={name} stored={tool} />}</Loaded>
  ) : (
    <ToolEditor name="" stored={NEW_TOOL} />
  );
}

function ToolEditor({ name, stored }: { name: string; stored: Api["StoredTool"] }) {
  const [[, navigate], { data: uses }] = [useLocation(), useGet("/tools/uses", {})];
  const [isDeleting, setDeleting] = useState(false);
  const [naming, setNaming] = useState<"rename" | "duplicate">();
  const [isSwitchingOff, setSwitchingOff] = useState(false);
  const edited = useUnsaved(({ edits }) => edits.get(name));
  const effect = useCatalog().tools.find((each) => each.name === name)?.effect;
  const savedAsAWrite = effect === "read" ? [] : namesIn(stored.tool.parameters);
  const oncePer = listOf(stored.tool.once_per).map(textOf);
  const typed: Typed = edited ?? { ...stored, secrets: {}, example: {}, decided: savedAsAWrite };
  const { tool, secrets, version, decided } = typed;
  const change = (fields: Partial<Typed>) => keep(name, { ...typed, ...fields });
  const reword = useFormWords(tool);
  const ownUses = uses && Object.hasOwn(uses, name) ? uses[name] : [];

  function leave() {
    navigate("/tools");
    queries.removeQueries({ queryKey: ["/tool"] });
    keep(name, undefined);
  }

  function open(to: string) {
    if (naming === "rename" && to !== name) {
      // Unsaved edits move along. Renaming added one version, which is no conflict with them.
      if (edited) keep(to, { ...edited, tool: { ...tool, name: to }, version: version + 1 });
      keep(name, undefined);
    }
    navigate(`/tools/edit?${new URLSearchParams({ name: to })}`, { replace: naming === "rename" });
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
    () => {
      toast(
        ownUses?.some((use) => use.is_live)
          ? t("Saved. Live workflows get this version when you publish them again.")
          : t("Saved"),
      );
      leave();
    },
  );

  const isOff = useCatalog().switched_off.includes(name);
  const switchOn = useAction(() => call("put", "/tool/switch", { body: { name, on: true } }));

  const actions = (
    <>
      {name && <IconButton icon={Pencil} label={t("Rename")} onClick={() => setNaming("rename")} />}
      {name && <IconButton icon={Copy} label={t("Duplicate")} onClick={() => setNaming("duplicate")} />}
      {name && <IconButton icon={Trash2} label={t("Delete")} onClick={() => setDeleting(true)} />}
      {name && (
        <Button
          icon={Power}
          isBusy={switchOn.isPending}
          onClick={() => (isOff ? switchOn.mutate() : setSwitchingOff(true))}
        >
          {isOff ? t("Switch on") : t("Switch off everywhere")}
        </Button>
      )}
      <Button onClick={leave}>{edited ? t("Discard changes") : t("Cancel")}</Button>
      <Button type="submit" form="tool" className="primary" isBusy={save.isPending}>
        {t("Save")}
      </Button>
    </>
  );

  return (
    <Page
      title={name || t("New tool")}
      lead={
        name && (
          <span className="row wrap">
            {t("Used by")}
            <Uses uses={ownUses} />
          </span>
        )
      }
      actions={actions}
    >
      <Failure error={withFindingsReworded(save.error, reword) ?? switchOn.error} />
      {isOff && (
        <Note tone="warn">{t("It is switched off: no release sends a call to it, and models are told so.")}</Note>
      )}
      <div className="two-columns">
        <div className="stack">
          {tool.kind === "http" && <PasteCurl typed={typed} isNew={!name} onChange={change} />}
          <form
            id="tool"
            className="stack"
            onSubmit={(event) => {
              event.preventDefault();
              save.mutate();
            }}
          >
            <ToolForm
              tool={tool}
              isNew={!name}
              newSecrets={Object.keys(secrets)}
              guarding={{ paths, sources, onChange: setSource }}
              onChange={(next) => change({ tool: next })}
            />
          </form>
          {oncePer.length > 0 && <Marks tool={name} paths={oncePer} />}
        </div>
        <div className="stack following">
          <Advice tool={tool} secrets={secrets} isUntouched={!name && !edited} onChange={change} />
          {Boolean(fieldsOf(tool.config).connect) && (
            <section className="sheet padded stack" aria-label={t("Connection")}>
              <h2>{t("Connection")}</h2>
              <ConnectAccount typed={{ tool, secrets, server: {}, prefix: "" }} />
            </section>
          )}
          {tool.kind !== "workflow" && <TryTool key={JSON.stringify(typed.example)} typed={typed} />}
        </div>
      </div>
      {naming && <Naming what="tool" how={naming} name={name} then={open} onClose={() => setNaming(undefined)} />}
      {isSwitchingOff && (
        <FormDialog
          isDangerous
          title={t("Switch off {name}?", { name })}
          verb={t("Switch off")}
          submit={() => call("put", "/tool/switch", { body: { name, on: false } })}
          onClose={() => setSwitchingOff(false)}
        >
          <p>{t("Every call to it fails at once, in live workflows too, until you switch it on again.")}</p>
          <span className="row wrap">
            {t("Used by")}
            <Uses uses={ownUses} />
          </span>
        </FormDialog>
      )}
      {isDeleting && (
        <FormDialog
          isDangerous
          title={t("Delete {name}?", { name })}
          verb={t("Delete")}
          submit={() => call("delete", "/tool", { name }).then(leave)}
          onClose={() => setDeleting(false)}
        >
          <p>{t("Releases that are already published keep their own copy.")}</p>
        </FormDialog>
      )}
    </Page>
  );
}
