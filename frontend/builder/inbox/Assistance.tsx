// A model's summary or suggested reply. It is asked for by a press, and goes into the box only by another.

import { useMutation } from "@tanstack/react-query";
import { Sparkles, Text, X } from "lucide-react";
import { t } from "../../shared/phrases";
import { type Api, call } from "../api";
import { Button, IconButton } from "../ui/Buttons";
import { Failure } from "../ui/Feedback";

type Task = Api["Assistance"]["task"];

export const useAssistance = (conversation: string) =>
  useMutation({
    mutationFn: (task: Task) =>
      call("post", "/inbox/{conversation_id}/assistance", { conversation_id: conversation, body: { task } }),
  });

interface Props {
  assistance: ReturnType<typeof useAssistance>;
}

export function AssistButtons({ assistance, canReply }: Props & { canReply: boolean }) {
  const asking = (task: Task) => ({
    className: "quiet small",
    disabled: assistance.isPending,
    isBusy: assistance.isPending && assistance.variables === task,
    onClick: () => assistance.mutate(task),
  });
  return (
    <span className="row">
      <Button icon={Text} {...asking("summary")}>
        {t("Summarise")}
      </Button>
      {canReply && (
        <Button icon={Sparkles} {...asking("reply")}>
          {t("Suggest a reply")}
        </Button>
      )}
    </span>
  );
}

export function Assistance({ assistance, onUse }: Props & { onUse: (task: Task, text: string) => void }) {
  if (!assistance.isSuccess) return <Failure error={assistance.error} />;
  const { data: text, variables: task, reset } = assistance;
  const title = task === "summary" ? t("Summary") : t("Suggested reply");
  return (
    <section className="inbox-assistance" aria-label={title}>
      <div className="row">
        <strong>{title}</strong>
        <small className="grow clipped">{t("Written by a model. Check it.")}</small>
        <Button
          className="small"
          onClick={() => {
            onUse(task, text);
            reset();
          }}
        >
          {task === "summary" ? t("Put it in a note") : t("Put it in the box")}
        </Button>
        <IconButton icon={X} label={t("Close")} onClick={reset} />
      </div>
      <p role="status" tabIndex={0}>
        {text}
      </p>
    </section>
  );
}
