import { type Api, call, useAction } from "../api";
import { textOf } from "../json";
import { Button } from "../ui/Buttons";
import { Failure } from "../ui/Feedback";
import { Facts } from "../ui/Page";
import { fromServer, type Phrase, t } from "../words";

export const CHOICES: Record<Api["Pending"]["kind"], [string, Phrase][]> = {
  approval: [
    ["approve", "Approve"],
    ["reject", "Decline"],
  ],
  unknown_outcome: [
    ["done", "It took effect"],
    ["failed", "It did not"],
    ["retry", "Send it again"],
  ],
};

export function PendingCalls({ trace }: { trace: Api["Trace"] }) {
  const decide = useAction((body: Api["Decision"]) =>
    call("post", "/runs/{run_id}/decisions", { run_id: trace.id, body }),
  );
  return trace.pending.map(({ id, kind, tool, arguments: given, reason, by, can_decide: canDecide }) => (
    <div key={id} className="sheet padded stack tight attention" role="group" aria-label={tool}>
      <strong>
        {kind === "approval"
          ? t(by ? "{tool} waits for an admin's approval" : "{tool} waits for approval", { tool })
          : t("Nobody knows whether {tool} took effect", { tool })}
      </strong>
      {reason && (
        <small>
          {fromServer(reason)} {t("An admin checks the other system, and then decides.")}
        </small>
      )}
      <Facts facts={Object.entries(given).map(([label, value]) => ({ label, value: textOf(value) }))} />
      {canDecide && (
        <div className="row wrap">
          {CHOICES[kind].map(([decision, phrase]) => (
            <Button key={decision} disabled={decide.isPending} onClick={() => decide.mutate({ id, decision })}>
              {t(phrase)}
            </Button>
          ))}
        </div>
      )}
      {decide.variables?.id === id && <Failure error={decide.error} />}
    </div>
  ));
}
