import { ReactFlowProvider } from "@xyflow/react";
import { useState } from "react";
import { t } from "../../shared/phrases";
import { useAction, useCatalog } from "../api";
import { Canvas } from "../canvas/Canvas";
import { type Drawing, graphOf, selecting } from "../canvas/drawing";
import { Editor, EditorContext, NOTHING_TO_FIX } from "../canvas/editor";
import { ChangeList } from "../releases/Changes";
import { Button } from "../ui/Buttons";
import { Dialog } from "../ui/Dialog";
import { Failure, Note } from "../ui/Feedback";
import { Checkbox } from "../ui/Field";
import { drawingOfProposal } from "./placing";
import type { Proposed } from "./proposing";

interface Props<Result> {
  proposed: Proposed;
  /** What is on the canvas, if the proposal changes a draft. */
  present?: Drawing;
  accept: (drawing: Drawing) => Promise<Result>;
  then: (result: Result) => void;
  onReject: () => void;
}

export function Review<Result>({ proposed: { proposal, isFaulty }, present, accept, then, onReject }: Props<Result>) {
  const { summary, left_to_do: leftToDo, changes, cautions, findings } = proposal;
  const { node_kinds: kindList, tools } = useCatalog();
  const [{ drawing, viewer }] = useState(() => {
    const kinds = new Map(kindList.map((kind) => [kind.kind, kind]));
    const drawing = drawingOfProposal(proposal.graph, kinds, present);
    const viewer = new Editor({ graph: graphOf(drawing), check: { ...NOTHING_TO_FIX, findings } }, kinds, true);
    const touched = changes.filter(({ part }) => present && part === "node").map(({ name }) => name);
    viewer.show((shown) => selecting(shown, touched));
    return { drawing, viewer };
  });
  const [isRead, setRead] = useState(!cautions.length);
  const accepting = useAction(() => accept(drawing), then);

  return (
    <Dialog title={present ? t("The proposed change") : t("The proposed workflow")} onClose={onReject}>
      <div className="proposal">
        <EditorContext value={viewer}>
          <ReactFlowProvider>
            <Canvas tools={tools} />
          </ReactFlowProvider>
        </EditorContext>
        <div className="stack tight" tabIndex={0}>
          {summary && <p>{summary}</p>}
          {cautions.map((text) => (
            <Note key={text} tone="bad">
              {text}
            </Note>
          ))}
          {leftToDo && <Note tone="warn">{t("The model left this to you: {text}", { text: leftToDo })}</Note>}
          {isFaulty && <p>{t("The model could not correct everything. You can fix the rest on the canvas.")}</p>}
          {findings.map(({ node, text, blocks }) => (
            <Note key={`${node} ${text}`} tone={blocks ? "bad" : "warn"}>
              {node && <span className="mono">{node}: </span>}
              {text}
            </Note>
          ))}
          <ChangeList changes={changes} />
        </div>
      </div>
      <div className="stack tight dialog-foot">
        <Failure error={accepting.error} />
        <div className="row wrap end">
          <div className="grow">
            {cautions.length ? (
              <Checkbox
                label={t("I have read what this does to the safeguards")}
                checked={isRead}
                onChange={({ target }) => setRead(target.checked)}
              />
            ) : (
              <small>{t("Nothing is published, and no tool changes.")}</small>
            )}
          </div>
          <Button onClick={onReject}>{t("proposal::Reject")}</Button>
          <Button
            className="primary"
            disabled={!isRead || !changes.length}
            isBusy={accepting.isPending}
            onClick={() => accepting.mutate()}
          >
            {t("proposal::Accept")}
          </Button>
        </div>
      </div>
    </Dialog>
  );
}
