// What widget.js and the chat in its frame say to each other.

export type ToChat =
  | { type: "identify"; identity: string | null }
  | { type: "send"; text: string }
  | { type: "reset" }
  | { type: "focus" };

export type ToHost =
  | { type: "loaded" }
  | { type: "close" }
  | { type: "expired" }
  | { type: "sent"; text: string }
  | { type: "answer"; text: string; status: string };
