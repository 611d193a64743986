/** @jsxImportSource preact */
import { Fragment } from "preact";
import { t } from "../shared/phrases";
import { ApprovalCard, NoticeCard, StatusCard } from "./Cards";
import type { ChatClient } from "./client";
import { endingOf, writesOf } from "./ending";
import { LazyConnect, LazyDownloads } from "./lazy";
import { QuestionCard } from "./QuestionCard";
import { Said } from "./Said";
import type { Stretch } from "./timeline";
import { isMoving, joined, type Item } from "./transcript";
import { TurnActions } from "./TurnActions";

const EXCERPT = 60;

interface Props {
  stretch: Stretch;
  client: ChatClient;
  isLatestRun: boolean;
  isAtTheEnd: boolean;
  isConnected: boolean;
}

/** The visitor's message and what came of it, or the part of that which came after later messages. */
export function Turn({
  stretch: { run, items, isLate, isFinal },
  client,
  isLatestRun,
  isAtTheEnd,
  isConnected,
}: Props) {
  const canPick = isFinal && (isLatestRun || isAtTheEnd) && isConnected && !isMoving(run);
  const { misfit } = client.state;
  const isLeftToStaff = run.isWithStaff && (!run.items.length || run.status === "cancelled");
  // What follows a request for a person needs no words on where it belongs, as the marks around it say that.
  const needsSigns = !run.isWithStaff || run.items.some(({ kind }) => kind !== "message");
  const ending = isFinal && endingOf(run);

  function draw(item: Item) {
    switch (item.kind) {
      case "message":
        return <Said key={item.id} message={item} onPick={canPick ? (choice) => client.send(choice) : undefined} />;
      case "tool":
        return (
          <Fragment key={item.id}>
            <StatusCard card={item} />
            {item.files && <LazyDownloads files={item.files} client={client} />}
          </Fragment>
        );
      case "notice":
        return <NoticeCard key={item.id} notice={item} />;
      case "question":
        return (
          <QuestionCard
            key={item.id}
            asked={item}
            client={client}
            refused={misfit?.form === item.id ? misfit.faults : undefined}
            onAnswer={isConnected ? (value) => client.answer(run, item.id, value) : undefined}
          />
        );
      case "connection":
        return <LazyConnect key={item.id} asked={item} run={run} client={client} isConnected={isConnected} />;
      case "approval":
        return (
          <ApprovalCard
            key={item.id}
            approval={item}
            isConnected={isConnected}
            onDecide={(decision, reason) => client.decide(run, item.id, decision, reason)}
          />
        );
    }
  }

  return (
    <article class={isLate && needsSigns ? "turn late" : "turn"} data-status={run.status}>
      {isLate && needsSigns && (
        <p class="about">{run.message ? t("About “{message}”", { message: excerpt(run.message) }) : t("An update")}</p>
      )}
      {!isLate && run.message && <p class="asked">{run.message}</p>}
      {!isLate && run.files && <LazyDownloads files={run.files} client={client} isTheUsers />}
      {joined(items).map(draw)}
      {!isFinal && needsSigns && <p class="about">{t("Continued below")}</p>}
      {isFinal && isMoving(run) && !run.isWithStaff && isThinking(items) && (
        <p class="thinking">
          <i />
          <i />
          <i />
          <span class="unseen">{t("Thinking…")}</span>
        </p>
      )}
      {ending && <p class={`ending ${writesOf(run).length ? "card wrote" : run.status}`}>{ending}</p>}
      {isFinal && !isMoving(run) && run.status !== "waiting" && !isLeftToStaff && (
        <TurnActions run={run} client={client} isLast={isLatestRun} isConnected={isConnected} />
      )}
    </article>
  );
}

const showsProgress = (item: Item) => item.kind === "notice" || (item.kind === "tool" && item.state === "running");
const isThinking = (items: Item[]) => items.at(-1)?.kind !== "message" && !items.some(showsProgress);

function excerpt(text: string): string {
  const characters = [...text.slice(0, 2 * EXCERPT + 2)];
  return characters.length > EXCERPT ? `${characters.slice(0, EXCERPT).join("")}…` : text;
}
