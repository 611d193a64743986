import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../shared/Icon";
import type { ChatClient } from "./client";
import { Composer } from "./Composer";
import { Markdown } from "./Markdown";
import { isMoving, type Run } from "./transcript";
import { Turn } from "./Turn";
import { words } from "./words";

export interface Settings { slug: string; name: string; greeting: string; suggestions: string[] }

const NEAR_THE_END = 80;

export function Chat({ settings, client }: { settings: Settings; client: ChatClient }) {
  const [{ connection, runs, unsent, refusal }, setState] = useState(client.state);
  const scroller = useRef<HTMLElement>(null);
  const staysAtTheEnd = useRef(true);

  useLayoutEffect(() => {
    client.onChange = setState;
  }, [client]);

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
      <header>
        <h1>{settings.name}</h1>
        <p role="status">{connection === "lost" ? words.reconnecting : connection === "gone" ? words.gone : ""}</p>
        <button disabled={!runs.length} onClick={() => client.startOver()}><Icon name="plus" />{words.newChat}</button>
      </header>
      <main>
        <section ref={scroller} class="scroller" tabIndex={0} aria-label={words.conversation} onScroll={onScroll}>
          <div class="turns" role="log">
            {settings.greeting && <Markdown text={settings.greeting} />}
            {isConnected && !turns.length && (
              <div class="suggestions">
                {settings.suggestions.map((text) => <button key={text} onClick={() => send(text)}>{text}</button>)}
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
      </main>
    </>
  );
}
