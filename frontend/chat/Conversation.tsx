/** @jsxImportSource preact */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ChatClient, ChatState } from "./client";
import { Composer } from "./Composer";
import { Markdown } from "./Markdown";
import { isMoving, type Run } from "./transcript";
import { Turn } from "./Turn";
import { words } from "./words";

export interface Opening {
  greeting: string;
  suggestions: string[];
}

const NEAR_THE_END = 80;

export function useChatState(client: ChatClient): ChatState {
  const [state, setState] = useState(client.state);
  useLayoutEffect(() => client.subscribe(() => setState(client.state)), [client]);
  return state;
}

/** The messages and the box to write in. The builder's test chat draws this too. */
export function Conversation({ opening, client }: { opening: Opening; client: ChatClient }) {
  const { connection, runs, unsent, refusal } = useChatState(client);
  const scroller = useRef<HTMLElement>(null);
  const staysAtTheEnd = useRef(true);

  useLayoutEffect(() => {
    if (staysAtTheEnd.current) scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  });

  function onScroll({ currentTarget: area }: { currentTarget: HTMLElement }) {
    staysAtTheEnd.current = area.scrollHeight - area.scrollTop - area.clientHeight < NEAR_THE_END;
  }

  function send(message: string) {
    staysAtTheEnd.current = true;
    client.send(message);
  }

  const isConnected = connection === "open";
  const moving = runs.find(isMoving);
  const turns: Run[] = unsent ? [...runs, { ...unsent, status: "queued", items: [] }] : runs;

  return (
    <>
      <section ref={scroller} class="scroller" tabIndex={0} aria-label={words.conversation} onScroll={onScroll}>
        <div class="turns" role="log">
          {opening.greeting && <Markdown text={opening.greeting} />}
          {isConnected && !turns.length && (
            <div class="suggestions">
              {opening.suggestions.map((text) => (
                <button key={text} onClick={() => send(text)}>
                  {text}
                </button>
              ))}
            </div>
          )}
          {turns.map((run) => (
            <Turn key={run.id} run={run} isConnected={isConnected} onDecide={(id, d) => client.decide(run, id, d)} />
          ))}
        </div>
      </section>
      <Composer
        isBusy={Boolean(moving ?? unsent) || connection === "gone"}
        refusal={refusal}
        onSend={send}
        onStop={moving && isConnected ? () => client.stop(moving) : undefined}
      />
    </>
  );
}
