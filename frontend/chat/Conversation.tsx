/** @jsxImportSource preact */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "../shared/phrases";
import { translated } from "../shared/translations";
import type { Text } from "../shared/translations";
import { Announcer } from "./Announcer";
import { type ChatClient, type ChatState, INPUTS, storedIn } from "./client";
import { Composer } from "./Composer";
import { useDropping } from "./dropping";
import type { Schema } from "./fields";
import { attach, LazyForm, LazyTray } from "./lazy";
import { Markdown } from "./Markdown";
import { Choices, LoneSaid } from "./Said";
import { standingOf, withStaffsRuns } from "./staff";
import { timeline } from "./timeline";
import { isMoving, type StoredFile } from "./transcript";
import { Turn } from "./Turn";

export interface Opening {
  greeting: Text;
  suggestions: Text[];
  inputs?: Schema | null;
}

const NEAR_THE_END = 80;

export function useChatState(client: ChatClient): ChatState {
  const [state, setState] = useState(client.state);
  useLayoutEffect(() => client.subscribe(() => setState(client.state)), [client]);
  return state;
}

/** The messages and the box to write in. The builder's test chat draws this too. */
export function Conversation({ opening, client }: { opening: Opening; client: ChatClient }) {
  const { connection, runs, messages, inputs, unsent, draft, refusal, misfit, person, files, attachments } =
    useChatState(client);
  const onFiles = files?.attach ? (chosen: File[]) => attach(client, chosen) : undefined;
  const dropping = useDropping(onFiles);
  const scroller = useRef<HTMLElement>(null);
  const lastTop = useRef(0);
  const wasAsked = useRef(false);
  const staysAtTheEnd = useRef(true);

  useLayoutEffect(() => {
    const area = scroller.current;
    if (!area?.firstElementChild) return;
    staysAtTheEnd.current = true;
    // A form, a chart or a formula grows once its code has come, which draws nothing here again.
    const watcher = new ResizeObserver(() => staysAtTheEnd.current && area.scrollTo(0, area.scrollHeight));
    for (const each of [area, area.firstElementChild]) watcher.observe(each);
    return () => watcher.disconnect();
  }, [person]);

  function onScroll({ currentTarget: area }: { currentTarget: HTMLElement }) {
    // Only scrolling up leaves the end: the conversation may have grown again since it was last scrolled down.
    const isNearTheEnd = area.scrollHeight - area.scrollTop - area.clientHeight < NEAR_THE_END;
    staysAtTheEnd.current = isNearTheEnd || (staysAtTheEnd.current && area.scrollTop >= lastTop.current);
    lastTop.current = area.scrollTop;
  }

  function send(message: string, attached?: StoredFile[]) {
    staysAtTheEnd.current = true;
    client.send(message, attached);
  }

  const greeting = translated(opening.greeting);
  const isConnected = connection === "open";
  const moving = runs.find(isMoving);
  const turns = withStaffsRuns(
    unsent ? [...runs, { ...unsent, number: Number.MAX_SAFE_INTEGER, status: "queued", items: [] }] : runs,
    messages,
  );
  const { askedIn } = standingOf(messages);
  const asking = runs.find(({ id, status }) => id === askedIn && status === "waiting");
  const entries = timeline(turns, messages);
  const hasFields = Object.keys(opening.inputs?.properties ?? {}).length > 0;
  const refused = misfit?.form === INPUTS ? misfit.faults : undefined;
  const needsInputs = hasFields && ((!inputs && !turns.length) || Boolean(refused));
  wasAsked.current = needsInputs && (isConnected || wasAsked.current); // a reconnect must not empty a half-filled form

  return (
    <>
      <section
        key={person}
        ref={scroller}
        class="scroller"
        tabIndex={0}
        aria-label={t("Conversation")}
        onScroll={onScroll}
        {...dropping[1]}
      >
        <div class="turns" role="log" aria-live="off">
          {greeting && <Markdown text={greeting} />}
          {isConnected && !turns.length && !needsInputs && (
            <Choices choices={opening.suggestions.map(translated).filter(Boolean)} onPick={send} />
          )}
          {entries.map((entry) =>
            "run" in entry ? (
              <Turn
                key={entry.key}
                stretch={entry}
                client={client}
                isLatestRun={entry.run === turns.at(-1)}
                isAtTheEnd={entry === entries.at(-1)}
                isConnected={isConnected}
              />
            ) : (
              <LoneSaid key={entry.id} message={entry}>
                {asking && entry.asked_in === asking.id && (
                  <button disabled={!isConnected} onClick={() => client.stop(asking)}>
                    {t("Stop waiting")}
                  </button>
                )}
              </LoneSaid>
            ),
          )}
          {(isConnected || wasAsked.current) && needsInputs && (
            <div class="card question" role="group" aria-label={t("Before we start")}>
              <h2>{t("Before we start")}</h2>
              <LazyForm
                client={client}
                verb={t("Start")}
                schema={opening.inputs ?? {}}
                values={inputs ?? {}}
                refused={refused}
                onDone={isConnected ? (values) => client.fillIn(values) : undefined}
              />
            </div>
          )}
        </div>
        <Announcer
          runs={withStaffsRuns(runs, messages)}
          messages={messages}
          isSending={Boolean(unsent)}
          isConnected={isConnected}
        />
      </section>
      <Composer
        key={person}
        isBusy={Boolean(moving ?? unsent) || needsInputs || connection === "gone" || connection === "signedOut"}
        draft={draft}
        refusal={
          refusal ?? (refused && !hasFields ? t("That did not work. Please reload the page and try again.") : null)
        }
        onType={(typed) => client.update({ draft: typed })}
        onSend={(message) => {
          client.update({ attachments: [] });
          send(message, storedIn(attachments));
        }}
        attachments={attachments}
        types={files?.types}
        onFiles={onFiles}
        dropping={dropping}
        onStop={moving && isConnected ? () => client.stop(moving) : undefined}
      >
        {attachments.length > 0 && <LazyTray attachments={attachments} client={client} />}
      </Composer>
    </>
  );
}
