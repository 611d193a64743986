// Browser notifications of new items, while any page of the builder is open.

import { Bell, BellOff } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { useLocation } from "wouter";
import { t } from "../../shared/phrases";
import { read, write } from "../../shared/storage";
import { useGet } from "../api";
import { IconButton } from "../ui/Buttons";
import { toast } from "../ui/Feedback";
import { CHECK_EVERY_MS, useInboxSocket } from "./live";
import { addressOf, KINDS, userName } from "./wording";

const MUTED = "inbox-muted";

const areWanted = () =>
  "Notification" in window && Notification.permission === "granted" && !read("localStorage", MUTED);

/** Draws nothing. */
export function Alerts() {
  useInboxSocket();
  const [, go] = useLocation();
  const { data: news } = useGet(
    "/inbox/news",
    {},
    { refetchInterval: CHECK_EVERY_MS, refetchIntervalInBackground: true },
  );
  const known = useRef<{ since: number; tags: Set<string> }>(null);

  useEffect(() => {
    if (!news) return;
    const timeOf = ({ waiting_since: since }: (typeof news.newest)[number]) => Date.parse(since ?? "");
    known.current ??= { since: Math.max(0, ...news.newest.map(timeOf)), tags: new Set() };
    for (const item of news.newest) {
      const tag = `${item.id} ${item.waiting_since}`; // with it, several tabs show one notification between them
      if (timeOf(item) <= known.current.since || known.current.tags.has(tag)) continue;
      known.current.tags.add(tag);
      if (!areWanted() || (document.hasFocus() && location.pathname.startsWith("/inbox"))) continue;
      const title = `${t(KINDS[item.kind ?? "handover"].name)} · ${userName(item.user) || item.workflow}`;
      const body = item.kind === "handover" ? item.excerpt : item.title;
      notify(title, { body, tag, icon: "/static/icon.svg" }, () => go(addressOf(item)));
    }
  }, [news, go]);
  return null;
}

function notify(title: string, options: NotificationOptions, open: () => void): void {
  try {
    const shown = new Notification(title, options);
    shown.onclick = () => {
      window.focus();
      shown.close();
      open();
    };
  } catch {
    // Browsers on phones grant the permission, but show only notifications that are pushed to them.
  }
}

export function AlertsSwitch() {
  const [isOn, setOn] = useState(areWanted);

  async function toggle() {
    const isAllowed = isOn || ("Notification" in window && (await Notification.requestPermission()) === "granted");
    if (!isAllowed) toast(t("The browser allows no notifications here. It needs HTTPS, and this site's permission."));
    write("localStorage", MUTED, isOn || null);
    setOn(areWanted());
  }

  return (
    <IconButton icon={isOn ? Bell : BellOff} label={t("Notify me of new items")} aria-pressed={isOn} onClick={toggle} />
  );
}
