import { Inbox as InboxIcon, Keyboard } from "lucide-react";
import { useState } from "react";
import { Redirect, useSearchParams } from "wouter";
import { type Phrase, t } from "../../shared/phrases";
import { useRights } from "../api";
import { IconButton } from "../ui/Buttons";
import { Dialog } from "../ui/Dialog";
import { Empty } from "../ui/Feedback";
import { Facts } from "../ui/Page";
import { Title } from "../ui/Title";
import { AlertsSwitch } from "./Alerts";
import { ItemList } from "./ItemList";
import { useKeys } from "./keys";
import { Thread } from "./Thread";

const KEYS: [string, Phrase][] = [
  ["J / K", "The next or the previous item"],
  ["/", "Search"],
  ["R", "Write a reply"],
  ["N", "Write a note"],
  ["Enter", "Send it. Shift+Enter begins a new line."],
  ["Esc", "Leave the box"],
  ["D", "Go to the buttons of what waits for a decision"],
  ["C", "Claim the conversation, or release it"],
  ["H", "Hand it back to the assistant"],
  ["?", "Show these keys"],
];

export function Inbox({ conversation }: { conversation?: string }) {
  const [[address], { canDecide }] = [useSearchParams(), useRights()];
  const [showsKeys, setShowsKeys] = useState(false);
  useKeys({ "?": () => setShowsKeys(true) });
  // A link in a notification or a ticket may be opened by someone who reads runs, but has no Inbox.
  if (!canDecide) return <Redirect to={conversation ? `/runs?conversation=${conversation}` : "/"} replace />;
  return (
    <main className="inbox" data-open={Boolean(conversation)}>
      <Title>{t("Inbox")}</Title>
      <section className="inbox-list" aria-label={t("inbox::Items")}>
        <div className="inbox-head">
          <h1 className="grow">{t("Inbox")}</h1>
          <AlertsSwitch />
          <IconButton icon={Keyboard} label={t("Keyboard shortcuts")} onClick={() => setShowsKeys(true)} />
        </div>
        <ItemList conversation={conversation} />
      </section>
      {conversation ? (
        <Thread key={conversation} id={conversation} item={address.get("item") ?? undefined} />
      ) : (
        <div className="inbox-thread unchosen">
          <Empty icon={InboxIcon} title={t("Choose a conversation")}>
            {t("You will see all that was said and done in it, and can answer there. Press ? for the keys.")}
          </Empty>
        </div>
      )}
      {showsKeys && (
        <Dialog title={t("Keyboard shortcuts")} onClose={() => setShowsKeys(false)}>
          <Facts facts={KEYS.map(([label, what]) => ({ label, value: t(what) }))} />
        </Dialog>
      )}
    </main>
  );
}
