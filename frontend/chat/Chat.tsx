/** @jsxImportSource preact */
import { language } from "../shared/language";
import { inkOn } from "../shared/colors";
import { t } from "../shared/phrases";
import { translated } from "../shared/translations";
import type { Text } from "../shared/translations";
import type { ChatClient, Earlier } from "./client";
import { focusComposer } from "./Composer";
import { Conversation, type Opening, useChatState } from "./Conversation";
import { IconButton } from "./Icon";
import { LazyAccounts } from "./lazy";

export interface Settings extends Opening {
  slug: string;
  name: Text;
  color: string;
  theme: "auto" | "light" | "dark";
}
export interface ChatProps {
  settings: Settings;
  client: ChatClient;
  onClose?: () => void;
}

export function Chat({ settings, client, onClose }: ChatProps) {
  const { connection, runs, earlier } = useChatState(client);
  const trouble: Record<string, string> = {
    lost: t("Reconnecting…"),
    gone: t("This chat is no longer available."),
    signedOut: t("Sign in on this site to chat."),
  };
  return (
    <div
      class="chat-window"
      onClickCapture={keepFocus}
      data-theme={settings.theme}
      style={{ "--accent": settings.color, "--on-accent": inkOn(settings.color) }}
    >
      <div class="chat-head">
        <h1>{translated(settings.name)}</h1>
        <IconButton
          icon="clock"
          label={t("Earlier conversations")}
          aria-expanded={Boolean(earlier)}
          disabled={connection !== "open"}
          onClick={() => (earlier ? client.update({ earlier: null }) : client.listEarlier())}
        />
        <IconButton icon="plus" label={t("New chat")} disabled={!runs.length} onClick={() => client.goTo(null)} />
        {onClose && <IconButton icon="cross" label={t("Close")} onClick={onClose} />}
      </div>
      <p class="trouble" role="status">
        {trouble[connection]}
      </p>
      {earlier && <EarlierList earlier={earlier} client={client} />}
      <div class="chat" hidden={Boolean(earlier)}>
        <Conversation opening={settings} client={client} />
      </div>
    </div>
  );
}

let pressedWatcher: MutationObserver | undefined;

/** Many buttons go, or are disabled, once pressed. A finger would get a keyboard that it has not asked for. */
function keepFocus({ target, currentTarget }: MouseEvent) {
  const [pressed, chat] = [(target as Element).closest("button"), currentTarget as Element];
  pressedWatcher?.disconnect();
  if (!pressed || matchMedia("(pointer: coarse)").matches) return;
  pressedWatcher = new MutationObserver((_, watcher) => {
    if (pressed.isConnected && !pressed.disabled) return;
    watcher.disconnect();
    const hasMovedOn = document.activeElement !== pressed && document.activeElement !== document.body;
    if (document.hasFocus() && !hasMovedOn) focusComposer(chat);
  });
  pressedWatcher.observe(chat, { subtree: true, childList: true, attributeFilter: ["disabled"] });
}

function EarlierList({ earlier, client }: { earlier: Earlier[]; client: ChatClient }) {
  return (
    <nav class="earlier" aria-label={t("Earlier conversations")}>
      {earlier.map(({ id, title, at }) => (
        <button key={id} onClick={() => client.goTo(id)}>
          <span>{title}</span>
          <time dateTime={at}>{new Date(at).toLocaleDateString(language, { dateStyle: "medium" })}</time>
        </button>
      ))}
      {!earlier.length && <p>{t("You have no conversations yet.")}</p>}
      {client.identity && <LazyAccounts client={client} />}
    </nav>
  );
}
