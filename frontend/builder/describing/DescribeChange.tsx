import { useEffect, useState } from "react";
import { t } from "../../shared/phrases";
import { call } from "../api";
import type { Drawing } from "../canvas/drawing";
import { useEditor } from "../canvas/editor";
import { useShowEverything } from "../canvas/viewport";
import { Dialog } from "../ui/Dialog";
import { toast } from "../ui/Feedback";
import { useProposing } from "./proposing";
import { RequestForm } from "./RequestForm";
import { Review } from "./Review";

export function DescribeChange({ onClose }: { onClose: () => void }) {
  const [editor, [request, setRequest], showEverything] = [useEditor(), useState(""), useShowEverything()];
  const { slug, autosave } = editor;
  const proposing = useProposing(async () => {
    if (!(await autosave.flush())) throw new Error(t("The draft is not saved yet."));
    await autosave.catchUp();
    return { slug, revision: autosave.revision };
  });
  const { proposed } = proposing;
  useEffect(() => document.querySelector<HTMLElement>("dialog .describing textarea")?.focus(), [proposed]);

  /** It is one edit, so Undo takes all of it back. Saving checks the revision once more. */
  async function accept(drawing: Drawing): Promise<void> {
    const { check } = await call("get", "/workflows/{slug}", { slug });
    if (autosave.isBehind || [check.revision, autosave.revision].some((each) => each !== proposed?.base?.revision))
      throw new Error(t("The draft was edited meanwhile, so this was not applied. Reject it, and ask again."));
    editor.edit(() => drawing);
  }

  function done() {
    onClose();
    requestAnimationFrame(() => showEverything()); // once the dialog's own canvas is gone
    toast(t("The draft is changed. Undo takes it back."));
  }

  return proposed ? (
    <Review proposed={proposed} present={editor.state.drawing} accept={accept} then={done} onReject={proposing.drop} />
  ) : (
    <Dialog isWide title={t("Describe a change")} onClose={onClose}>
      <RequestForm isNew={editor.state.drawing.cards.length <= 1} {...{ proposing, request, setRequest }} />
    </Dialog>
  );
}
