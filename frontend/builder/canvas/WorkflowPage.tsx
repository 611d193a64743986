import { useMutation } from "@tanstack/react-query";
import { ReactFlowProvider } from "@xyflow/react";
import { useEffect, useState } from "react";
import { useLocation, useParams, useSearchParams } from "wouter";
import { useShallow } from "zustand/shallow";
import { t } from "../../shared/phrases";
import { pick } from "../../shared/translations";
import { type Api, call, useCatalog, useGet, useRights } from "../api";
import { SharePage } from "../share/SharePage";
import { TriggersPage } from "../triggers/TriggersPage";
import { Button } from "../ui/Buttons";
import { Failure, Loaded, Note, toast } from "../ui/Feedback";
import { Canvas } from "./Canvas";
import { graphOf } from "./drawing";
import { Editor, EditorContext, onlySelected, onlySelectedNote, useEditor, useEditorState } from "./editor";
import { Inspector } from "./Inspector";
import { NoteInspector } from "./NoteInspector";
import { Overview } from "./Overview";
import { FloatingPalette, Palette } from "./Palette";
import { TestPanel } from "./TestPanel";
import { Toolbar } from "./Toolbar";
import { ToolDialog } from "./ToolDialog";
import { hasRoomForSettings } from "./viewport";

export function WorkflowPage({ slug }: { slug: string }) {
  // Read once for each opening. From then on the editor holds the draft.
  const draft = useGet("/workflows/{slug}", { slug }, { gcTime: 0, staleTime: "static" });
  return (
    <main className="workbench">
      <Loaded query={draft}>{(loaded) => <Workbench draft={loaded} />}</Loaded>
    </main>
  );
}

function Workbench({ draft }: { draft: Api["Draft"] }) {
  const [{ node_kinds: kinds }, { canBuild }] = [useCatalog(), useRights()];
  const panel = useSearchParams()[0].get("open");
  const [editor] = useState(() => {
    const opened = new Editor(draft, new Map(kinds.map((kind) => [kind.kind, kind])), !canBuild);
    opened.set({ showsSettings: hasRoomForSettings(opened.state.drawing, opened.kinds) });
    if (canBuild) opened.set({ isTesting: panel === "test", isSharing: panel === "share" });
    return opened;
  });
  useEffect(() => editor.autosave.open(), [editor]);
  return (
    <EditorContext value={editor}>
      <ReactFlowProvider>
        <Toolbar />
        <NotSaved />
        <Panels />
        <ToolDialog />
      </ReactFlowProvider>
    </EditorContext>
  );
}

function Panels() {
  const [{ isReadOnly }, { tools }] = [useEditor(), useCatalog()];
  const [isTesting, palette] = [useEditorState((state) => state.isTesting), useEditorState((state) => state.palette)];
  const [{ view }, isSharing] = [useParams(), useEditorState((state) => state.isSharing)];
  if (view === "triggers") return <TriggersPage />;
  if (isSharing) return <SharePage />;
  return (
    <div className="panels">
      {!isReadOnly && !isTesting && <Palette />}
      <Canvas tools={tools} />
      <SidePanel />
      {isTesting && <TestPanel />}
      {palette && <FloatingPalette call={palette} />}
    </div>
  );
}

/** Without a card's position, so that a drag does not draw its panel again. */
const contentOf = <Data,>(node?: { id: string; data: Data }) => node && { id: node.id, data: node.data };

function SidePanel() {
  const card = useEditorState(useShallow((state) => contentOf(onlySelected(state))));
  const note = useEditorState(useShallow((state) => contentOf(onlySelectedNote(state))));
  const showsSettings = useEditorState((state) => state.showsSettings && !state.isTesting);
  if (card) return <Inspector key={card.id} {...card} />;
  return note ? <NoteInspector key={note.id} {...note} /> : showsSettings && <Overview />;
}

function NotSaved() {
  const [editor, [, navigate]] = [useEditor(), useLocation()];
  const saving = useEditorState((state) => state.saving);
  const act = useMutation({ mutationFn: (action: () => Promise<unknown>) => action() });
  if (!("reason" in saving)) return null;

  async function keepAsACopy() {
    const graph = graphOf(editor.state.drawing);
    const copy = await call("post", "/workflows", {
      body: { name: t("{name} (copy)", { name: (pick(graph.name) || graph.slug).slice(0, 150) }), like: graph },
    });
    editor.autosave.giveUp();
    navigate(`/workflows/${copy}`);
  }

  async function takeTheirs() {
    await editor.autosave.takeTheirs();
    toast(t("This is the saved version. Undo brings yours back."));
  }

  return (
    <div className="banner" role="alert">
      <Note tone="bad">
        {saving.reason} {t("Your work is kept in this tab.")}
      </Note>
      <Failure error={act.error} />
      <Button onClick={() => act.mutate(keepAsACopy)}>{t("Save mine as a copy")}</Button>
      {saving.state === "conflict" ? (
        <Button onClick={() => act.mutate(takeTheirs)}>{t("Load the other version")}</Button>
      ) : (
        <Button onClick={() => void editor.autosave.flush()}>{t("Try again")}</Button>
      )}
    </div>
  );
}
