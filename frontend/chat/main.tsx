/** @jsxImportSource preact */
import { render } from "preact";
import { language } from "../shared/language";
import "../shared/theme.css";
import "./chat.css";
import "./page.css";
import "./window.css";
import { Chat, type Settings } from "./Chat";
import { ChatClient } from "./client";
import { hostsShelf, obeyHost, tellHost } from "./framed";

const settings: Settings = JSON.parse(document.getElementById("chat-settings")?.textContent ?? "");
const root = document.getElementById("chat");
const widget = parent !== window && new URLSearchParams(location.search).get("widget");
const client = new ChatClient(`chat/${settings.slug}`, widget ? hostsShelf() : undefined);

document.documentElement.lang = language;
if (root)
  render(
    <Chat
      settings={settings}
      client={client}
      onClose={widget === "bubble" ? () => tellHost({ type: "close" }) : undefined}
    />,
    root,
  );
if (widget) obeyHost(client);
else client.identify(null);
if (!widget) document.querySelector("textarea")?.focus();
