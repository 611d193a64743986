// Draws the chat inside a page that Preact does not own. Drawing again updates it.

import { h, render } from "preact";
import "./chat.css";
import "./window.css";
import { Chat, type ChatProps } from "./Chat";
import type { ChatClient } from "./client";
import { Conversation, type Opening } from "./Conversation";
import { Markdown } from "./Markdown";
import type { ChartData } from "./transcript";

export const drawConversation = (holder: Element, opening: Opening, client: ChatClient): void =>
  render(h(Conversation, { opening, client }), holder);

export const drawWindow = (holder: Element, props: ChatProps): void => render(h(Chat, props), holder);

export const drawMarkdown = (holder: Element, text: string): void => render(h(Markdown, { text }), holder);

/** For the dashboard, whose labels are times. */
export async function drawChart(holder: Element, chart: ChartData): Promise<void> {
  render(h((await import("./Chart")).default, { chart, isOverTime: true }), holder);
}

export const erase = (holder: Element): void => render(null, holder);
