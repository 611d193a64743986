// One conversation: its head, its timeline with what waits at the end, the box to write in, and its user.

import { keepPreviousData } from "@tanstack/react-query";
import { ChevronLeft, PanelRight } from "lucide-react";
import { useState } from "react";
import { Link, useSearchParams } from "wouter";
import { t } from "../../shared/phrases";
import { Refusal, useGet, useSession } from "../api";
import { Button, IconButton } from "../ui/Buttons";
import { Badge, Failure, Loading, Spinner } from "../ui/Feedback";
import { Claiming } from "./Claiming";
import { Composer } from "./Composer";
import { CHECK_EVERY_MS, useWatching } from "./live";
import { useWorkflowNames } from "./names";
import { Scroller } from "./Scroller";
import { Timeline } from "./Timeline";
import { UserPanel } from "./UserPanel";
import { Waits } from "./Waits";
import { userName } from "./wording";

const [AT_FIRST, MORE] = [100, 400];
const WHILE_ANSWERING_MS = 1000;

export function Thread({ id, item }: { id: string; item?: string }) {
  useWatching(id);
  const workflowNames = useWorkflowNames();
  const [[address], { me }] = [useSearchParams(), useSession()];
  const [[messages, setMessages], [showsUser, setShowsUser]] = [useState(AT_FIRST), useState(false)];
  const { data, error, isPlaceholderData } = useGet(
    "/inbox/{conversation_id}",
    { conversation_id: id, item, messages },
    {
      placeholderData: keepPreviousData,
      refetchInterval: ({ state }) => (state.data?.is_answering ? WHILE_ANSWERING_MS : CHECK_EVERY_MS),
    },
  );
  const filters = new URLSearchParams([...address].filter(([name]) => name !== "item"));
  const back = (
    <Link className="button quiet square back" href={`/inbox?${filters}`} aria-label={t("Back to the list")}>
      <ChevronLeft />
    </Link>
  );
  // A conversation that was erased, or is now out of this person's reach, must not stay on the screen.
  if (!data || (error instanceof Refusal && !error.mayPass))
    return (
      <div className="inbox-thread">
        <div className="inbox-head">{back}</div>
        <div className="inbox-notice">{error ? <Failure error={error} /> : <Loading />}</div>
      </div>
    );

  const claim = data.claim?.has_lapsed ? null : data.claim;
  const isMine = claim?.owner === me?.email;
  const heldBy = claim && !isMine ? claim.owner : undefined;
  return (
    <>
      <section className="inbox-thread" aria-label={t("Conversation")}>
        <div className="inbox-head">
          {back}
          <div className="grow">
            <h2 className="clipped">{userName(data.user.name) || data.trigger || t("No user")}</h2>
            <small className="clipped">
              {workflowNames.get(data.workflow) ?? data.workflow} ·{" "}
              {data.handover ? t("With staff") : t("With the assistant")}
            </small>
          </div>
          {data.is_test && <Badge>{t("Test")}</Badge>}
          <Claiming details={data} isMine={isMine} heldBy={heldBy} />
          <span className="details-switch">
            <IconButton
              icon={PanelRight}
              label={t("About the user")}
              aria-expanded={showsUser}
              onClick={() => setShowsUser(!showsUser)}
            />
          </span>
        </div>
        <Scroller depth={isPlaceholderData ? undefined : messages} item={item}>
          {data.has_earlier && (
            <Button className="quiet" isBusy={isPlaceholderData} onClick={() => setMessages(messages + MORE)}>
              {t("Show earlier messages")}
            </Button>
          )}
          <Timeline conversation={id} entries={data.timeline} user={userName(data.user.name) || t("User")} />
          {data.is_answering && !data.handover && (
            <p className="inbox-event" role="status">
              <Spinner />
              {t("The assistant is answering…")}
            </p>
          )}
          <Waits details={data} item={item} isBlocked={Boolean(heldBy)} />
        </Scroller>
        <Composer details={data} isMine={isMine} heldBy={heldBy} />
      </section>
      <UserPanel details={data} isOpen={showsUser} onClose={() => setShowsUser(false)} />
    </>
  );
}
