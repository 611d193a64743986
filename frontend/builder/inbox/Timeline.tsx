import { Lock, Trash2, Wrench } from "lucide-react";
import { memo, useLayoutEffect, useRef } from "react";
import { drawMarkdown, erase } from "../../chat/embedding";
import { language } from "../../shared/language";
import { type Phrase, t } from "../../shared/phrases";
import { actorName } from "../actors";
import { type Api, call, useAction, useSession } from "../api";
import { moment } from "../format";
import { CallOutcome } from "../runs/CallOutcome";
import { FileList } from "../runs/FileList";
import { IconButton } from "../ui/Buttons";
import { Badge, Failure } from "../ui/Feedback";
import type { Details } from "./wording";

const CHANGES: Record<NonNullable<Api["Said"]["change"]>, Phrase> = {
  began: "Handed over to staff",
  handed_back: "Handed back to the assistant",
  timeout: "Nobody answered in time, so it went back to the assistant",
  silence: "Staff were silent for a day, so it went back to the assistant",
  failed: "The assistant failed to answer",
  withdrawn: "The hand-over was withdrawn",
};

const today = new Intl.DateTimeFormat(language, { timeStyle: "short" });
const otherDay = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "short" });

function Time({ at }: { at: string }) {
  const date = new Date(at);
  return (
    <time dateTime={at} title={moment(at)}>
      {(date.toDateString() === new Date().toDateString() ? today : otherDay).format(date)}
    </time>
  );
}

interface Props {
  conversation: string;
  entries: Details["timeline"];
  user: string;
}

export const Timeline = memo(function Timeline({ conversation, entries, user }: Props) {
  const { me } = useSession();
  return (
    <div className="inbox-timeline" role="log" aria-label={t("Timeline")}>
      {entries.map((entry) =>
        "outcome" in entry ? (
          <Call key={entry.id} call={entry} />
        ) : entry.change ? (
          <p key={entry.id} className="inbox-event">
            {t(CHANGES[entry.change])}
            <Time at={entry.at} />
          </p>
        ) : (
          <Said key={entry.id} said={entry} conversation={conversation} user={user} isOwn={entry.by === me?.email} />
        ),
      )}
    </div>
  );
});

function Call({ call: { title, outcome, by_staff: byStaff, ...rest } }: { call: Api["Called"] }) {
  const isReadWell = !rest.is_a_write && outcome === "done";
  return (
    <details className="inbox-call">
      <summary>
        <Wrench />
        <span className="clipped">{title}</span>
        {!rest.is_a_write && outcome === "failed" ? (
          <Badge tone="bad">{t("Failed")}</Badge>
        ) : (
          !isReadWell && <CallOutcome outcome={outcome} byStaff={byStaff} />
        )}
      </summary>
      <p className="mono">{rest.arguments}</p>
      {rest.error && <p>{rest.error}</p>}
    </details>
  );
}

interface SaidProps {
  said: Api["Said"];
  conversation: string;
  user: string;
  isOwn: boolean;
}

const Said = memo(function Said({ said, conversation, user, isOwn }: SaidProps) {
  const { id, author, by, text, files, at } = said;
  const name = author === "user" ? user : author === "assistant" ? t("Assistant") : actorName(by) || t("Staff");
  return (
    <div className={`inbox-said by-${author}`}>
      <small className="row">
        {author === "note" && <Lock />}
        <span className="clipped">{author === "note" ? t("Private note by {name}", { name }) : name}</span>
        <Time at={at} />
        {author === "note" && isOwn && <DeleteNote conversation={conversation} id={Number(id.replace("note-", ""))} />}
      </small>
      {text && (author === "assistant" ? <Formatted text={text} /> : <p className="words">{text}</p>)}
      <FileList files={files as Api["File"][]} />
    </div>
  );
});

function Formatted({ text }: { text: string }) {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = holder.current;
    if (!element) return;
    drawMarkdown(element, text);
    return () => erase(element);
  }, [text]);
  return <div ref={holder} className="words chat" />;
}

function DeleteNote({ conversation, id }: { conversation: string; id: number }) {
  const remove = useAction(() =>
    call("delete", "/inbox/{conversation_id}/notes/{note_id}", { conversation_id: conversation, note_id: id }),
  );
  return (
    <>
      <IconButton
        icon={Trash2}
        label={t("Delete the note")}
        isBusy={remove.isPending}
        onClick={() => remove.mutate()}
      />
      <Failure error={remove.error} />
    </>
  );
}
