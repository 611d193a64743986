// Making, editing or reading a tool over the canvas.

import { language } from "../../shared/language";
import { t } from "../../shared/phrases";
import { pick } from "../../shared/translations";
import { type Api, useCatalog, useGet, useRights } from "../api";
import { NEW_TOOL, ToolFields, useToolEditing } from "../tools/editing";
import { ToolFacts } from "../tools/ToolFacts";
import { useUnsaved } from "../tools/unsaved";
import { Button } from "../ui/Buttons";
import { Dialog } from "../ui/Dialog";
import { Failure, Loaded, Note, toast } from "../ui/Feedback";
import { type ToolCall, useEditor, useEditorState } from "./editor";

const MOST_NAMED = 5;

export function ToolDialog() {
  const call = useEditorState(({ tool }) => tool);
  return call && <OpenTool key={call.name} call={call} />;
}

function OpenTool({ call }: { call: ToolCall }) {
  const [editor, { isAdmin }, { name }] = [useEditor(), useRights(), call];
  const summary = useCatalog().tools.find((tool) => tool.name === name);
  const stored = useGet("/tool", { name }, { enabled: isAdmin && Boolean(summary), gcTime: 0 });
  const close = () => editor.set({ tool: undefined });
  if (name && !summary) return null; // a built-in tool, or one that is missing
  if (!isAdmin) return summary && <ToolFacts tool={summary} onClose={close} />;

  function putAside() {
    if (useUnsaved.getState().edits.has(name)) toast(t("Not saved. Your edits are there when you open it again."));
    close();
  }

  return (
    <Dialog className="tool-dialog" title={name || t("New tool")} onClose={putAside}>
      <Loaded query={name ? stored : { data: NEW_TOOL, error: null }}>
        {(tool) => <Editing call={call} stored={tool} onClose={close} />}
      </Loaded>
    </Dialog>
  );
}

function Editing({ call, stored, onClose }: { call: ToolCall; stored: Api["StoredTool"]; onClose: () => void }) {
  const editor = useEditor();
  const editing = useToolEditing(call.name, stored, (saved) => {
    onClose();
    if (!saved) return;
    call.then?.(saved);
    void editor.autosave.catchUp().catch(() => undefined); // the draft's problems may have changed with the tool
  });
  return (
    <div className="stack">
      <ToolFields editing={editing} />
      <div className="stack tight dialog-foot">
        <Failure error={editing.error} />
        {editing.isOff && (
          <Note tone="warn">{t("It is switched off: no release sends a call to it, and models are told so.")}</Note>
        )}
        <div className="row wrap">
          <p className="grow muted">
            {call.name ? effectOfSaving(editing.uses) : call.then && t("Saving also adds it to this draft.")}
          </p>
          <Button onClick={editing.discard}>{editing.isEdited ? t("Discard changes") : t("Cancel")}</Button>
          <Button type="submit" form="tool" className="primary" isBusy={editing.isSaving}>
            {t("Save")}
          </Button>
        </div>
      </div>
    </div>
  );
}

function listed(uses: Api["Use"][]): string {
  const names = uses.slice(0, MOST_NAMED).map(({ slug, name }) => `“${pick(name) || slug}”`);
  const more = uses.length > MOST_NAMED ? [t("{count} more", { count: uses.length - MOST_NAMED })] : [];
  return new Intl.ListFormat(language).format([...names, ...more]);
}

function effectOfSaving(uses: Api["Use"][] | undefined): string {
  if (!uses) return "";
  const [drafts, live] = [uses.filter((use) => use.in_draft), uses.filter((use) => use.is_live)];
  return [
    drafts.length > 0 && t("Saving changes the draft of {names} at once.", { names: listed(drafts) }),
    live.length > 0
      ? t("It is live in {names}, where users keep the published version until you publish again.", {
          names: listed(live),
        })
      : t("No live workflow uses it."),
  ]
    .filter(Boolean)
    .join(" ");
}
