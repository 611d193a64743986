/** @jsxImportSource preact */
import { render } from "preact";
import { language } from "../shared/language";
import "../shared/theme.css";
import "./chat.css";
import "./page.css";
import { Chat, type Settings } from "./Chat";
import { ChatClient } from "./client";

const settings: Settings = JSON.parse(document.getElementById("chat-settings")?.textContent ?? "");
const root = document.getElementById("chat");

document.documentElement.lang = language;
if (root) render(<Chat settings={settings} client={new ChatClient(`chat/${settings.slug}`)} />, root);
