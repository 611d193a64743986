import { Inbox, MessagesSquare, Play, Square, ThumbsDown } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { t } from "../../shared/phrases";
import { type Api, call, useAction, useRights } from "../api";
import { moment } from "../format";
import { isSame, pretty } from "../json";
import { useWorkflowName } from "../names";
import { ReviewDialog } from "../reviews/ReviewDialog";
import { Button } from "../ui/Buttons";
import { Badge, Failure, Loaded, Note } from "../ui/Feedback";
import { Block, Page } from "../ui/Page";
import { FileList } from "./FileList";
import { NodeOutcome } from "./NodeOutcome";
import { PendingCalls } from "./PendingCalls";
import { Resuming } from "./Resuming";
import { isMoving, StatusBadge, useTrace } from "./status";
import { StepView } from "./StepView";
import { Timers } from "./Timers";
import { labelOf, nameOf, nodesUnder, stepsUnder, titleOfRow, TraceTree } from "./TraceTree";
import { UserMemory } from "./UserMemory";

export const TracePage = ({ id }: { id: string }) => (
  <Loaded query={useTrace(id)}>{(trace) => <TraceView key={id} trace={trace} />}</Loaded>
);

function TraceView({ trace }: { trace: Api["Trace"] }) {
  const [steps, workflowName] = [stepsUnder(trace), useWorkflowName()];
  const [chosen, choose] = useState(() => steps.findLast((step) => trace.error && step.error)?.id ?? "");
  const [[isReviewing, setReviewing], { canBuild, canDecide }] = [useState(false), useRights()];
  const cancel = useAction(() => call("post", "/runs/{run_id}/cancel", { run_id: trace.id }));
  const [step, nodes] = [steps.find(({ id }) => id === chosen), nodesUnder(trace)];
  const node = nodes.find(({ key }) => key === chosen);
  const round = nodes.flatMap(({ rounds }) => rounds).find(({ key }) => key === chosen);

  const lead = (
    <span className="row wrap">
      <StatusBadge status={trace.status} />
      <Link href={`/workflows/${trace.workflow}`}>{workflowName(trace.workflow)}</Link>
      {trace.release ? t("Release {number}", { number: trace.release }) : <Badge tone="accent">{t("Test")}</Badge>}
      {trace.rating && (
        <Badge tone={trace.rating === "up" ? "good" : "bad"}>
          {trace.rating === "up" ? t("Rated good") : t("Rated bad")}
        </Badge>
      )}
      {trace.shadow && <Badge>{t("Shadow")}</Badge>}
      <span>{moment(trace.created_at)}</span>
    </span>
  );
  const actions = (
    <>
      {trace.can_cancel && !trace.finished_at && (
        <Button icon={Square} isBusy={cancel.isPending} onClick={() => cancel.mutate()}>
          {t("Stop the run")}
        </Button>
      )}
      {canBuild && trace.release && !trace.shadow && (
        <Button icon={ThumbsDown} onClick={() => setReviewing(true)}>
          {t("Review")}
        </Button>
      )}
      {isReviewing && <ReviewDialog run={trace.id} onClose={() => setReviewing(false)} />}
      {canDecide && !trace.shadow && (
        <Link className="button" href={`/inbox/${trace.conversation_id}`}>
          <Inbox />
          {t("Open in the Inbox")}
        </Link>
      )}
      {trace.nodes.length > 0 && (
        <Link className="button" href={`/runs/${trace.id}/playback`}>
          <Play />
          {t("Play back")}
        </Link>
      )}
      <Link className="button" href={`/runs?conversation=${trace.conversation_id}`}>
        <MessagesSquare />
        {t("Conversation")}
      </Link>
    </>
  );

  return (
    <Page
      title={trace.message.slice(0, 200) || trace.attached[0]?.name || t("(no message)")}
      lead={lead}
      actions={actions}
    >
      <Failure error={cancel.error} />
      {trace.error && <Note tone="bad">{trace.error}</Note>}
      {trace.finished_at && trace.status !== "succeeded" && trace.writes.length > 0 && (
        <Note tone="warn">
          {t("These calls took effect all the same: {tools}", {
            tools: trace.writes.map(({ tool }) => tool).join(", "),
          })}
        </Note>
      )}
      {trace.can_resume && <Resuming trace={trace} />}
      <PendingCalls trace={trace} />
      {!isMoving(trace) && <Timers className="stack" run={trace.id} isTest={!trace.release} />}
      <div className="two-columns even">
        <TraceTree trace={trace} chosen={chosen} choose={choose} />
        <section className="sheet padded stack following" aria-label={t("Details")}>
          {step ? (
            <StepView key={`${step.id} ${step.seconds}`} run={trace.id} step={step} title={labelOf(step)[1]} />
          ) : round ? (
            <>
              <h2>{nameOf(round)}</h2>
              {round.error ? (
                <Note tone="bad">{round.error}</Note>
              ) : round.is_finished ? (
                <Block label={t("Result")}>{pretty(round.result)}</Block>
              ) : (
                <p className="muted">{t("It has not finished.")}</p>
              )}
            </>
          ) : node ? (
            <>
              <h2>{titleOfRow(node)}</h2>
              <NodeOutcome node={node} />
            </>
          ) : (
            <>
              <h2>{t("The whole run")}</h2>
              <Block label={t("Message")}>{trace.message}</Block>
              <FileList label={t("Attachments")} files={trace.attached} />
              {trace.answer && <Block label={t("Answer")}>{trace.answer}</Block>}
              <FileList label={t("Files from tools")} files={trace.files} />
              {trace.comment && <Block label={t("The user's comment")}>{trace.comment}</Block>}
              {trace.output !== null && <Block label={t("Output")}>{pretty(trace.output)}</Block>}
              {!isSame(trace.inputs, {}) && <Block label={t("Inputs")}>{pretty(trace.inputs)}</Block>}
              <Block label={t("User")}>{pretty(trace.user)}</Block>
              <UserMemory conversation={trace.conversation_id} />
            </>
          )}
        </section>
      </div>
    </Page>
  );
}
