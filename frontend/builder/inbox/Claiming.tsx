// Who has the conversation: claiming it, stepping in, and handing it back.

import { useState } from "react";
import { t } from "../../shared/phrases";
import { call, useAction } from "../api";
import { Button } from "../ui/Buttons";
import { FormDialog } from "../ui/Dialog";
import { toast } from "../ui/Feedback";
import { useKeys } from "./keys";
import type { Details } from "./wording";

export interface Standing {
  details: Details;
  isMine: boolean;
  /** A colleague whose claim is in force. */
  heldBy?: string;
}

export const claim = (conversation: string, takenFrom = "") =>
  call("put", "/inbox/{conversation_id}/claim", { conversation_id: conversation, body: { taken_from: takenFrom } });

export function Claiming({ details: { id, handover, can_be_answered: canBeAnswered }, isMine, heldBy }: Standing) {
  const path = { conversation_id: id };
  const [[takenFrom, setTakenFrom], [isHandingBack, setHandingBack]] = [useState<string>(), useState(false)];
  const action = useAction((verb: "claim" | "release" | "step in") =>
    verb === "claim"
      ? claim(id)
      : verb === "release"
        ? call("delete", "/inbox/{conversation_id}/claim", path)
        : call("post", "/inbox/{conversation_id}/step-in", path),
  );
  const act: typeof action.mutate = (verb) => action.mutate(verb, { onError: ({ message }) => toast(message) });
  const toggle = () => (heldBy ? setTakenFrom(heldBy) : act(isMine ? "release" : "claim"));
  useKeys({ c: toggle, h: Boolean(handover) && !heldBy && (() => setHandingBack(true)) });

  return (
    <>
      <Button isBusy={action.isPending && action.variables !== "step in"} onClick={toggle}>
        {heldBy ? t("Take over") : isMine ? t("verb::Release") : t("Claim")}
      </Button>
      {!heldBy && handover && <Button onClick={() => setHandingBack(true)}>{t("Hand back")}</Button>}
      {!heldBy && !handover && canBeAnswered && (
        <Button isBusy={action.isPending && action.variables === "step in"} onClick={() => act("step in")}>
          {t("Step in")}
        </Button>
      )}
      {takenFrom && (
        <FormDialog
          title={t("Take over from {name}?", { name: takenFrom })}
          verb={t("Take over")}
          submit={() => claim(id, takenFrom)}
          onClose={() => setTakenFrom(undefined)}
        >
          <p className="muted">{t("They can then no longer reply or decide here, unless they take it back.")}</p>
        </FormDialog>
      )}
      {isHandingBack && (
        <FormDialog
          title={t("Hand back to the assistant?")}
          verb={t("Hand back")}
          submit={() => call("post", "/inbox/{conversation_id}/hand-back", path)}
          onClose={() => setHandingBack(false)}
        >
          <p className="muted">{t("The assistant answers again. It reads your replies, and never the notes.")}</p>
        </FormDialog>
      )}
    </>
  );
}
