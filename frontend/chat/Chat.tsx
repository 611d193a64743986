/** @jsxImportSource preact */
import type { ChatClient } from "./client";
import { Conversation, type Opening, useChatState } from "./Conversation";
import { Icon } from "./Icon";
import { words } from "./words";

export interface Settings extends Opening {
  slug: string;
  name: string;
}

export function Chat({ settings, client }: { settings: Settings; client: ChatClient }) {
  const { connection, runs } = useChatState(client);
  return (
    <>
      <header>
        <h1>{settings.name}</h1>
        <p role="status">{connection === "lost" ? words.reconnecting : connection === "gone" ? words.gone : ""}</p>
        <button disabled={!runs.length} onClick={() => client.startOver()}>
          <Icon name="plus" />
          {words.newChat}
        </button>
      </header>
      <main class="chat">
        <Conversation opening={settings} client={client} />
      </main>
    </>
  );
}
