import { useState } from "react";
import { Link } from "wouter";
import { t } from "../../shared/phrases";
import { type Api, call, useAction } from "../api";
import { textOf } from "../json";
import { Button } from "../ui/Buttons";
import { Failure } from "../ui/Feedback";
import { Facts } from "../ui/Page";
import { Answering } from "./Answering";
import { type Choice, CHOICES, DecisionDialog } from "./Deciding";

export function PendingCalls({ trace }: { trace: Api["Trace"] }) {
  const [choice, choose] = useState<Choice>();
  return (
    <>
      {trace.pending.map((each) => (
        <PendingCall key={each.id} trace={trace} pending={each} onChoose={choose} />
      ))}
      {trace.questions.map((each) => (
        <div key={each.id} className="sheet padded stack tight attention" role="group" aria-label={each.question}>
          <strong>{each.question}</strong>
          <Answering asked={{ run: trace.id, ...each }} />
        </div>
      ))}
      {choice && <DecisionDialog choice={choice} onClose={() => choose(undefined)} />}
    </>
  );
}

interface Props {
  trace: Api["Trace"];
  pending: Api["Pending"];
  onChoose: (choice: Choice) => void;
}

function PendingCall({ trace: { id: run, conversation_id: conversation }, pending, onChoose }: Props) {
  const { id, kind, tool, reason, by } = pending;
  const facts = Object.entries(pending.arguments).map(([label, value]) => ({ label, value: textOf(value) }));
  const about = { run, id, title: tool, facts, resultFields: pending.result_fields };
  const decide = useAction((decision: string) =>
    call("post", "/runs/{run_id}/decisions", { run_id: run, body: { id, decision, reason: "" } }),
  );
  return (
    <div className="sheet padded stack tight attention" role="group" aria-label={tool}>
      <strong>
        {kind === "approval"
          ? t(by ? "{tool} waits for staff's approval" : "{tool} waits for approval", { tool })
          : t("Nobody knows whether {tool} took effect", { tool })}
      </strong>
      {reason && (
        <small>
          {reason} {t("Staff check the other system, and then decide.")}
        </small>
      )}
      <Facts facts={facts} />
      {pending.can_decide && (
        <div className="row wrap">
          {CHOICES[kind].map(([decision, verb]) => (
            <Button
              key={decision}
              disabled={decide.isPending}
              onClick={() => (kind === "approval" ? decide.mutate(decision) : onChoose({ ...about, decision, verb }))}
            >
              {t(verb)}
            </Button>
          ))}
          {by && (
            <Link href={`/inbox/${conversation}?item=${id}`}>
              {t("To give a reason or change the arguments, use the Inbox.")}
            </Link>
          )}
        </div>
      )}
      <Failure error={decide.error} />
    </div>
  );
}
