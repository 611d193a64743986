import { h, render } from "preact";
import "./chat.css";
import type { ChatClient } from "./client";
import { Conversation, type Opening } from "./Conversation";

/** Draws the conversation inside a page that Preact does not own. Returns what takes it away. */
export function drawConversation(holder: Element, opening: Opening, client: ChatClient): () => void {
  render(h(Conversation, { opening, client }), holder);
  return () => render(null, holder);
}
