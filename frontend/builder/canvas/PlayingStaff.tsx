import { useState } from "react";
import { t } from "../../shared/phrases";
import { call, useAction } from "../api";
import { Button } from "../ui/Buttons";
import { Failure } from "../ui/Feedback";
import { Input } from "../ui/Field";

/** Lets a builder try both sides of a hand-over, even one whose role has no Inbox. */
export function PlayingStaff({ conversation }: { conversation: string }) {
  const [text, setText] = useState("");
  const say = useAction(
    (said: string) =>
      call("post", "/test-chats/{conversation_id}/messages", {
        conversation_id: conversation,
        body: { text: said, name: "" },
      }),
    () => setText(""),
  );
  const handBack = useAction(() =>
    call("post", "/test-chats/{conversation_id}/hand-back", { conversation_id: conversation }),
  );
  return (
    <div className="panel-foot">
      <form
        className="sheet padded stack tight attention"
        aria-label={t("Staff have this conversation")}
        onSubmit={(event) => {
          event.preventDefault();
          if (text.trim()) say.mutate(text);
        }}
      >
        <Input label={t("Answer as staff")} value={text} onChange={(event) => setText(event.target.value)} />
        <div className="row wrap">
          <Button type="submit" isBusy={say.isPending} disabled={!text.trim()}>
            {t("Send as staff")}
          </Button>
          <Button isBusy={handBack.isPending} onClick={() => handBack.mutate()}>
            {t("Hand back")}
          </Button>
        </div>
        <Failure error={say.error ?? handBack.error} />
      </form>
    </div>
  );
}
