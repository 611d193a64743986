// One visitor's conversation over the chat socket. After any reconnect the server sends the whole of it afresh.

import { read, write } from "../shared/storage";
import { apply, type Decision, type Run, type RunEvent } from "./transcript";

interface Unsent {
  id: string;
  message: string;
}

export interface ChatState {
  connection: "connecting" | "open" | "lost" | "gone";
  runs: Run[];
  /** A message that the server has not confirmed. It is sent again under the same id until it has. */
  unsent: Unsent | null;
  refusal: { status: number; error: string; message: string } | null;
}

export type Incoming =
  | { type: "welcome"; token: string; conversation_id: string | null; runs: Run[] }
  | { type: "accepted"; id: string; conversation_id: string; run: Run }
  | { type: "event"; run_id: string; event: RunEvent }
  | { type: "refused"; status: number; error: string };

interface Kept {
  token?: string;
  conversation_id?: string | null;
}

const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const CLOSED_FOR_GOOD = 4404;
const LONGEST_RETRY_MS = 5000;

export class ChatClient {
  state: ChatState;
  private listeners = new Set<() => void>();
  private socket?: WebSocket;
  private retry?: number;
  private failures = 0;
  private kept: Kept;
  /** A socket follows only the runs that it knows of, so tabs tell each other of a new message. */
  private otherTabs: BroadcastChannel;

  /** `address` is the socket's path under /ws/. */
  constructor(private address: string) {
    this.kept = read("localStorage", address) ?? {};
    this.state = { connection: "connecting", runs: [], unsent: read("sessionStorage", address), refusal: null };
    this.otherTabs = new BroadcastChannel(`callboard:${address}`);
    this.otherTabs.onmessage = ({ data }) => data === this.kept.conversation_id && this.connect();
    this.connect();
  }

  subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  send(message: string, extras: object = {}): void {
    const unsent = { id: crypto.getRandomValues(new Uint32Array(4)).join("-"), message, timezone, ...extras };
    this.update({ unsent, refusal: null });
    this.tell({ type: "send", ...unsent });
  }

  decide(run: Run, id: string, decision: Decision): void {
    this.tell({ type: "decide", run_id: run.id, id, decision });
  }

  stop(run: Run): void {
    this.tell({ type: "stop", run_id: run.id });
  }

  startOver(): void {
    this.keep({ conversation_id: null });
    this.update({ runs: [], unsent: null, refusal: null });
    this.connect();
  }

  close(): void {
    const socket = this.socket;
    this.socket = undefined;
    socket?.close();
    clearTimeout(this.retry);
    this.otherTabs.close();
  }

  private connect(): void {
    clearTimeout(this.retry);
    this.socket?.close();
    if (this.state.connection === "open") this.update({ connection: "connecting" });
    const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/ws/${this.address}`);
    this.socket = socket;
    socket.onopen = () => socket.send(JSON.stringify({ type: "hello", ...this.kept }));
    socket.onmessage = ({ data }) => this.receive(JSON.parse(data));
    socket.onclose = ({ code }) => {
      if (socket !== this.socket) return;
      this.update({ connection: code === CLOSED_FOR_GOOD ? "gone" : "lost" });
      if (code !== CLOSED_FOR_GOOD) {
        this.retry = setTimeout(() => this.connect(), Math.min(250 * 2 ** this.failures++, LONGEST_RETRY_MS));
      }
    };
  }

  protected receive(incoming: Incoming): void {
    const { runs, unsent } = this.state;
    switch (incoming.type) {
      case "welcome":
        this.failures = 0;
        this.keep({ token: incoming.token, conversation_id: incoming.conversation_id });
        this.update({ connection: "open", runs: incoming.runs });
        if (unsent) this.tell({ type: "send", ...unsent });
        break;
      case "accepted":
        this.keep({ conversation_id: incoming.conversation_id });
        this.otherTabs.postMessage(incoming.conversation_id);
        this.update({ runs: [...runs.filter(({ id }) => id !== incoming.run.id), incoming.run], unsent: null });
        break;
      case "event":
        this.update({ runs: runs.map((run) => (run.id === incoming.run_id ? apply(run, incoming.event) : run)) });
        break;
      case "refused":
        this.update({ refusal: { ...incoming, message: unsent?.message ?? "" }, unsent: null });
    }
  }

  private tell(message: object): void {
    if (this.state.connection === "open") this.socket?.send(JSON.stringify(message));
  }

  private keep(fields: Kept): void {
    this.kept = { ...this.kept, ...fields };
    write("localStorage", this.address, this.kept);
  }

  protected update(fields: Partial<ChatState>): void {
    this.state = { ...this.state, ...fields };
    if ("unsent" in fields) write("sessionStorage", this.address, fields.unsent);
    this.listeners.forEach((listener) => listener());
  }
}
