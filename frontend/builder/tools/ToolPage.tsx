import { Copy, Pencil, Power, Trash2 } from "lucide-react";
import { useState } from "react";
import { useLocation, useSearchParams } from "wouter";
import { t } from "../../shared/phrases";
import { type Api, call, useAction, useGet } from "../api";
import { Button, IconButton } from "../ui/Buttons";
import { FormDialog } from "../ui/Dialog";
import { Failure, Loaded, Note } from "../ui/Feedback";
import { Page } from "../ui/Page";
import { NEW_TOOL, ToolFields, useToolEditing } from "./editing";
import { Naming } from "./Naming";
import { keep } from "./unsaved";
import { Uses } from "./Uses";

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
  const [, navigate] = useLocation();
  const [isDeleting, setDeleting] = useState(false);
  const [naming, setNaming] = useState<"rename" | "duplicate">();
  const [isSwitchingOff, setSwitchingOff] = useState(false);
  const editing = useToolEditing(name, stored, () => navigate("/tools"));
  const { typed, isEdited, isOff, uses: ownUses, discard: leave } = editing;

  function open(to: string) {
    if (naming === "rename" && to !== name) {
      // Unsaved edits move along. Renaming added one version, which is no conflict with them.
      if (isEdited) keep(to, { ...typed, tool: { ...typed.tool, name: to }, version: typed.version + 1 });
      keep(name, undefined);
    }
    navigate(`/tools/edit?${new URLSearchParams({ name: to })}`, { replace: naming === "rename" });
  }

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
      <Button onClick={leave}>{isEdited ? t("Discard changes") : t("Cancel")}</Button>
      <Button type="submit" form="tool" className="primary" isBusy={editing.isSaving}>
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
      <Failure error={editing.error ?? switchOn.error} />
      {isOff && (
        <Note tone="warn">{t("It is switched off: no release sends a call to it, and models are told so.")}</Note>
      )}
      <ToolFields editing={editing} />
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
