import { Power, Trash2 } from "lucide-react";
import { useState } from "react";
import { useLocation, useSearchParams } from "wouter";
import { type Api, call, queries, useAction, useCatalog, useGet } from "../api";
import { Button, IconButton } from "../ui/Buttons";
import { FormDialog } from "../ui/Dialog";
import { Failure, Loaded, Note, toast } from "../ui/Feedback";
import { Page } from "../ui/Page";
import { t } from "../words";
import { Advice } from "./Advice";
import { PasteCurl } from "./PasteCurl";
import { ToolForm } from "./ToolForm";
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
  const edited = useUnsaved(({ edits }) => edits.get(name));
  const typed: Typed = edited ?? { ...stored, secrets: {}, example: {} };
  const { tool, secrets, version } = typed;
  const change = (fields: Partial<Typed>) => keep(name, { ...typed, ...fields });
  const ownUses = uses && Object.hasOwn(uses, name) ? uses[name] : [];

  function leave() {
    navigate("/tools");
    queries.removeQueries({ queryKey: ["/tool"] });
    keep(name, undefined);
  }

  const save = useAction(
    () => call("put", "/tool", { body: { tool, secrets, version } }),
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
  const flip = useAction(() => call("put", "/tool/switch", { body: { name, on: isOff } }));

  const actions = (
    <>
      {name && <IconButton icon={Trash2} label={t("Delete")} onClick={() => setDeleting(true)} />}
      {name && (
        <Button icon={Power} isBusy={flip.isPending} onClick={() => flip.mutate()}>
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
      <Failure error={save.error ?? flip.error} />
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
              onChange={(next) => change({ tool: next })}
            />
          </form>
        </div>
        <div className="stack following">
          <Advice tool={tool} secrets={secrets} isUntouched={!name && !edited} onChange={change} />
          {tool.kind !== "workflow" && <TryTool key={JSON.stringify(typed.example)} typed={typed} />}
        </div>
      </div>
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
