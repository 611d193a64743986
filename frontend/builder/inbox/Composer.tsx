import { type KeyboardEvent, useRef, useState } from "react";
import { t } from "../../shared/phrases";
import { read, write } from "../../shared/storage";
import { call, useAction, useGet, useSession } from "../api";
import { ago } from "../format";
import { Button, Segments } from "../ui/Buttons";
import { FormDialog } from "../ui/Dialog";
import { Failure, Note } from "../ui/Feedback";
import { Input } from "../ui/Field";
import { AssistButtons, Assistance, useAssistance } from "./Assistance";
import { claim, type Standing } from "./Claiming";
import { useKeys } from "./keys";
import { Waited } from "./Waited";

type Mode = "reply" | "note";
type Drafts = Record<Mode, string>;

const LONGEST = 10_000;
const RENEW_EVERY_MS = 60_000;

/** A reply and a note are kept apart, so that switching can never send a note to the user. Both outlast a reload. */
function useDrafts(conversation: string) {
  const key = `inbox-drafts:${useSession().me?.email}:${conversation}`;
  const [drafts, setDrafts] = useState(() => read<Drafts>("sessionStorage", key) ?? { reply: "", note: "" });
  const latest = useRef(drafts); // a reply may finish sending after the person has moved to another conversation

  function change(mode: Mode, edit: (text: string) => string) {
    const next = (latest.current = { ...latest.current, [mode]: edit(latest.current[mode]) });
    write("sessionStorage", key, next.reply || next.note ? next : null);
    setDrafts(next);
  }
  return [drafts, change] as const;
}

export function Composer({ details, isMine, heldBy }: Standing) {
  const { id, handover, can_be_answered: canBeAnswered } = details;
  const [drafts, change] = useDrafts(id);
  const [mode, setMode] = useState<Mode>(canBeAnswered && (drafts.reply || !drafts.note) ? "reply" : "note");
  const [box, renewedAt] = [useRef<HTMLTextAreaElement>(null), useRef(0)];
  const assistance = useAssistance(id);
  const send = useAction(async (text: string) => {
    const route = mode === "reply" ? "/inbox/{conversation_id}/messages" : "/inbox/{conversation_id}/notes";
    await call("post", route, { conversation_id: id, body: { text } });
    change(mode, (now) => (now.startsWith(text) ? now.slice(text.length).trimStart() : now)); // keeps what was typed since
  });
  const canSend = Boolean(drafts[mode].trim()) && !(mode === "reply" && heldBy);

  function begin(next: Mode) {
    setMode(next);
    send.reset();
    box.current?.focus();
  }
  useKeys({ r: canBeAnswered && (() => begin("reply")), n: () => begin("note") });

  /** Typing a reply in a hand-over claims it, so that a colleague sees that before writing their own. */
  function type(text: string) {
    change(mode, () => text);
    const shouldHold = isMine || (mode === "reply" && handover && !heldBy);
    if (!shouldHold || Date.now() - renewedAt.current < RENEW_EVERY_MS) return;
    renewedAt.current = Date.now();
    claim(id).catch(() => {}); // if a colleague was quicker, the screen is about to say so
  }

  function press(event: KeyboardEvent<HTMLTextAreaElement>) {
    // Safari ends a composition before its Enter arrives, and marks that key only with the code 229.
    if (event.nativeEvent.isComposing || event.keyCode === 229) return;
    if (event.key === "Escape") event.currentTarget.blur();
    if (event.key !== "Enter" || event.shiftKey || matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    if (canSend && !send.isPending) send.mutate(drafts[mode]);
  }

  const modes: [Mode, string][] = [
    ["reply", t("verb::Reply")],
    ["note", t("inbox::Note")],
  ];
  return (
    <div className="inbox-foot">
      <Assistance
        assistance={assistance}
        onUse={(task, text) => {
          const into = task === "summary" ? "note" : "reply";
          change(into, (now) => (now.trim() ? `${now}\n\n${text}` : text));
          begin(into);
        }}
      />
      <div role="status">
        {heldBy ? (
          <Note tone="warn">
            {t("{name} has claimed this conversation. You can still add notes.", { name: heldBy })}
          </Note>
        ) : (
          <small className="row wrap">
            {handover?.waiting_since && (
              <span>
                {t("Waiting for a reply:")} <Waited since={handover.waiting_since} />
              </span>
            )}
            {handover?.waiting_since && (
              <span>{t("Without one, the assistant takes it back {when}.", { when: ago(handover.due_at) })}</span>
            )}
            {details.claim?.has_lapsed && t("{name}'s claim has lapsed.", { name: details.claim.owner })}
          </small>
        )}
      </div>
      <Failure error={send.error} />
      <div className={`inbox-box ${mode === "note" ? "for-a-note" : ""}`}>
        <div className="row wrap spread">
          <Segments
            label={t("Reply or note")}
            value={mode}
            options={modes.slice(canBeAnswered ? 0 : 1)}
            onChange={begin}
          />
          {details.can_be_summarised && <AssistButtons assistance={assistance} canReply={canBeAnswered} />}
        </div>
        <textarea
          ref={box}
          aria-label={mode === "reply" ? t("Your reply") : t("Your note")}
          placeholder={
            mode === "note"
              ? t("Only staff see notes.")
              : handover
                ? t("Write to the user…")
                : t("Replying takes the conversation over from the assistant.")
          }
          rows={2}
          maxLength={LONGEST}
          value={drafts[mode]}
          onChange={({ target }) => type(target.value)}
          onKeyDown={press}
        />
        <div className="row spread">
          {mode === "reply" ? <ShownName /> : <span />}
          <Button
            className="primary"
            disabled={!canSend}
            isBusy={send.isPending}
            onClick={() => send.mutate(drafts[mode])}
          >
            {mode === "reply" ? t("Send") : t("Add the note")}
          </Button>
        </div>
      </div>
    </div>
  );
}

function ShownName() {
  const [{ data: desk }, [isEditing, setEditing]] = [
    useGet("/inbox/desk", {}, { staleTime: Infinity }),
    useState(false),
  ];
  if (!desk) return <span />;
  return (
    <>
      <Button className="quiet small shown-name" onClick={() => setEditing(true)}>
        <span className="clipped">{t("The user sees you as {name}", { name: desk.shown_name || t("Staff") })}</span>
      </Button>
      {isEditing && (
        <FormDialog
          title={t("Your name")}
          verb={t("Save")}
          submit={(entered) => call("put", "/inbox/name", { body: { text: entered("name") } })}
          onClose={() => setEditing(false)}
        >
          <Input name="name" label={t("Name that users see")} defaultValue={desk.shown_name} maxLength={60} required />
        </FormDialog>
      )}
    </>
  );
}
