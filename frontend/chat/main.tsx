import { render } from "preact";
import "../shared/theme.css";
import "./chat.css";
import { Chat, type Settings } from "./Chat";
import { ChatClient } from "./client";
import { language } from "./words";

const settings: Settings = JSON.parse(document.getElementById("chat-settings")?.textContent ?? "");
const root = document.getElementById("chat");

document.documentElement.lang = language;
if (root) render(<Chat settings={settings} client={new ChatClient(settings.slug)} />, root);
