// One visitor's conversation, whoever adds to it. After any reconnect the server sends the whole of it afresh, so nothing
// can gap or repeat.

import { userIn } from "../shared/identity";
import { language, readersLanguage } from "../shared/language";
import { t } from "../shared/phrases";
import * as ownStorage from "../shared/storage";
import { Connection } from "./connection";
import type { Fault } from "./faults";
import { type News, type Shown, withNews } from "./news";
import type { Decision, Rating, Run, StoredFile } from "./transcript";

export type Inputs = Record<string, unknown>;
export interface Earlier {
  id: string;
  title: string;
  at: string;
}

/** Where files go, and which the workflow takes. `attach` is false if only its inputs may be files. */
export interface FileRules {
  upload: string | null;
  download: string;
  attach: boolean;
  types: string[];
  max_bytes: number;
  max_files: number;
}

/** A file of the message that is being written. It is being sent until it is `stored` or has an `error`. */
export interface Attachment {
  key: string;
  local?: File;
  progress?: number;
  stored?: StoredFile;
  error?: string;
}

export interface ChatState extends Shown {
  connection: "connecting" | "open" | "lost" | "gone" | "signedOut";
  inputs: Inputs | null;
  /** A message that the server has not confirmed. It is sent again under the same id until it has. */
  unsent: { id: string; message: string; files?: StoredFile[] } | null;
  /** What is typed in the box. */
  draft: string;
  attachments: Attachment[];
  files?: FileRules;
  /** Why the last command was refused, in words for this person. */
  refusal: string | null;
  /** What is wrong in a form. `form` is the id of its question, or INPUTS. */
  misfit: { form: string; faults: Fault[] } | null;
  earlier: Earlier[] | null;
  /** Goes up when another person takes over, whom nothing of the last one's may reach. */
  person: number;
}

export interface Refused {
  type: "refused";
  status: number;
  error: string;
  /** The error in this page's language. */
  text: string;
  faults?: Fault[];
}

export type Incoming =
  | ({
      type: "welcome";
      token: string | null;
      conversation_id: string | null;
      inputs: Inputs | null;
      files?: FileRules;
    } & Shown)
  | News
  | { type: "checked"; inputs: Inputs }
  | Refused
  | { type: "conversations"; conversations: Earlier[] }
  | { type: "beat" | "away" | "gone" };

export type Shelf = Pick<typeof ownStorage, "read" | "write" | "watch">;

/** Tabs share this, and each follows a change that another makes. */
interface Kept {
  token?: string | null;
  conversation_id?: string | null;
}

/** Each tab keeps these for itself, through a reload. */
type Unfinished = Pick<ChatState, "unsent" | "draft"> & { attached?: StoredFile[] };

const asAttachments = (files: StoredFile[] = []): Attachment[] => files.map((stored) => ({ key: stored.id, stored }));

export const storedIn = (attachments: Attachment[]): StoredFile[] => attachments.flatMap(({ stored }) => stored ?? []);

export const INPUTS = "inputs";

const BLANK = {
  connection: "connecting",
  runs: [],
  messages: [],
  inputs: null,
  unsent: null,
  refusal: null,
  misfit: null,
  earlier: null,
} satisfies Partial<ChatState>;

const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;

export class ChatClient {
  state: ChatState = { ...BLANK, draft: "", attachments: [], person: 0 };
  /** The host's token, if the visitor is signed in. */
  identity: string | null = null;
  private listeners = new Set<() => void>();
  private listening = new AbortController();
  private connection: Connection<Incoming>;
  private key = "";
  private kept: Kept = {};
  private lastForm = INPUTS;
  private lastCommand?: object;
  /** What the server refused for want of a fresh token. */
  private heldCommand?: object;

  /** `address` is chat/SLUG, or draft/SLUG. Nothing happens until `identify` is called. */
  constructor(
    readonly address: string,
    private shelf: Shelf = ownStorage,
  ) {
    this.connection = new Connection(address, {
      hello: () => ({
        type: "hello",
        language,
        identity: this.identity,
        token: this.kept.token,
        conversation_id: this.kept.conversation_id,
      }),
      onMessage: (incoming) => this.receive(incoming),
      onLost: () => this.update({ connection: "lost" }),
    });
    shelf.watch((key) => key === this.key && this.followOtherTab(), this.listening);
    addEventListener("offline", () => this.state.connection === "open" && this.connection.lose(), this.listening);
    addEventListener("online", () => this.state.connection === "lost" && this.connect(), this.listening);
  }

  get conversationId(): string | null {
    return this.kept.conversation_id ?? null;
  }

  subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  /** With null, the visitor is anonymous. Another user than before sees nothing of the last one's. */
  identify(identity: string | null): void {
    const key = this.address + userIn(identity);
    if (this.key && key !== this.key) this.leave();
    if (!this.key) {
      const { unsent, draft } = this.state; // they may have begun to write before their token came
      const saved = this.shelf.read<Unfinished>("sessionStorage", key);
      [this.key, this.kept] = [key, this.shelf.read("localStorage", key) ?? {}];
      this.update({
        unsent: unsent ?? saved?.unsent ?? null,
        draft: draft || (saved?.draft ?? ""),
        attachments: asAttachments(saved?.attached),
      });
    }
    this.identity = identity;
    this.connect();
  }

  /** Hangs up and clears the screen, until `identify` says who is there. What is stored waits for its owner. */
  leave(): void {
    this.connection.close();
    [this.key, this.kept, this.identity, this.heldCommand] = ["", {}, null, undefined];
    this.update({ ...BLANK, draft: "", attachments: [], person: this.state.person + 1 });
  }

  send(message: string, files?: StoredFile[], extras: object = {}): void {
    const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const unsent = {
      id,
      message,
      timezone,
      language: readersLanguage,
      inputs: this.state.inputs ?? {},
      ...extras,
      ...(files?.length && { files }),
    };
    this.lastForm = INPUTS;
    this.update({ unsent, refusal: null, earlier: null });
    this.deliver();
  }

  /** Who is asking, for a request that goes beside the connection. */
  headers(): Record<string, string> {
    const { token } = this.kept;
    return {
      "X-Callboard": "1",
      "Accept-Language": language,
      ...(token && { "X-Callboard-Token": token }),
      ...(this.identity && { "X-Callboard-Identity": this.identity }),
    };
  }

  /** They become the conversation's inputs once the server finds that they fit. */
  fillIn(inputs: Inputs): void {
    this.lastForm = INPUTS;
    this.tell({ type: "check", inputs });
  }

  decide(run: Run, id: string, decision: Decision, reason?: string): void {
    this.tell({ type: "decide", run_id: run.id, id, decision, reason });
  }

  /** With no value, the question is declined. */
  answer(run: Run, id: string, value?: unknown): void {
    this.lastForm = id;
    this.update({ refusal: null });
    this.tell({ type: "decide", run_id: run.id, id, decision: value === undefined ? "reject" : "answer", value });
  }

  stop(run: Run): void {
    this.tell({ type: "stop", run_id: run.id });
    this.changeRun(run.id, (shown) => ({ ...shown, isStopping: true }));
  }

  /** The run goes on from the step that failed, so a write that it has made is not made again. */
  retry(run: Run): void {
    this.update({ refusal: null });
    this.tell({ type: "retry", run_id: run.id });
  }

  rate(run: Run, rating: Rating, comment = ""): void {
    this.tell({ type: "rate", run_id: run.id, rating, comment });
    this.changeRun(run.id, (shown) => ({ ...shown, rating }));
  }

  listEarlier(): void {
    this.tell({ type: "list" });
  }

  /** With null, a new conversation begins at the next message. */
  goTo(conversation_id: string | null): void {
    this.keep({ conversation_id });
    this.update(BLANK);
    this.connect();
  }

  /** Also forgets who the visitor was, as when they sign out of the site. */
  reset(): void {
    for (const key of [this.key || this.address, this.address]) {
      this.shelf.write("localStorage", key, null);
      this.shelf.write("sessionStorage", key, null);
    }
    this.leave();
    this.identify(null);
  }

  close(): void {
    this.listening.abort();
    this.connection.close();
  }

  update(fields: Partial<ChatState>): void {
    this.state = { ...this.state, ...fields };
    if (fields.connection) this.lastCommand = undefined; // so that only what was refused is ever sent again
    const { unsent, draft } = this.state;
    const attached = storedIn(this.state.attachments);
    if (("unsent" in fields || "draft" in fields || fields.attachments) && this.key)
      this.shelf.write(
        "sessionStorage",
        this.key,
        unsent || draft || attached.length ? { unsent, draft, attached } : null,
      );
    this.listeners.forEach((listener) => listener());
  }

  protected receive(incoming: Incoming): void {
    const { unsent, inputs } = this.state;
    switch (incoming.type) {
      case "welcome": {
        const wasErased = this.kept.conversation_id && !incoming.conversation_id && !unsent;
        this.keep({ token: incoming.token, conversation_id: incoming.conversation_id });
        this.update({
          connection: "open",
          runs: incoming.runs,
          messages: incoming.messages,
          files: incoming.files,
          inputs: wasErased ? null : (inputs ?? incoming.inputs),
        });
        if (this.heldCommand) this.tell(this.heldCommand);
        this.heldCommand = undefined;
        return this.deliver();
      }
      case "accepted":
        this.keep({ conversation_id: incoming.conversation_id });
        this.update({ ...withNews(this.state, incoming), unsent: null, misfit: null });
        // Over HTTP this answer came apart from the stream, so the stream's events need not go on from it.
        return this.connection.isOverHttp ? this.connect() : undefined;
      case "checked":
        return this.update({ inputs: incoming.inputs, misfit: null, refusal: null });
      case "changed":
      case "event":
        return this.update(withNews(this.state, incoming));
      case "conversations":
        return this.update({ earlier: incoming.conversations });
      case "refused":
        console.error(`Callboard: ${incoming.error}`);
        if (incoming.faults) this.update({ misfit: { form: this.lastForm, faults: incoming.faults } });
        if (incoming.status !== 401) return this.refuse(this.explain(incoming), unsent?.message, unsent?.files);
        this.heldCommand ??= this.lastCommand;
        this.connection.close(); // what is unsent waits for a new token
        return this.update({ connection: "signedOut" });
      case "gone":
        this.connection.close();
        return this.update({ connection: "gone" });
    }
  }

  /** The server's own words name settings and ids, and are meant for whoever made the site. */
  protected explain({ status, faults }: Refused): string | null {
    if (faults) return null; // they are shown in the form
    if (status === 429 || status === 503) return t("This chat has reached its limit for now. Please try again later.");
    return status === 404 || status === 409
      ? t("That can no longer be done here. Please check the conversation above.")
      : t("That did not work. Please reload the page and try again.");
  }

  /** A message that was refused goes back into the box. */
  protected refuse(refusal: string | null, message?: string, files?: StoredFile[]): void {
    const { draft } = this.state;
    const attachments = [...asAttachments(files), ...this.state.attachments];
    this.update({ refusal, unsent: null, draft: message ? `${message}\n${draft}`.trim() : draft, attachments });
  }

  private deliver(): void {
    const { unsent } = this.state;
    if (unsent) this.tell({ type: "send", ...unsent, files: unsent.files?.map(({ id }) => id) });
  }

  private changeRun(id: string, change: (run: Run) => Run): void {
    this.update({ runs: this.state.runs.map((run) => (run.id === id ? change(run) : run)) });
  }

  private connect(): void {
    if (!this.key) return;
    if (this.state.connection !== "lost") this.update({ connection: "connecting" });
    this.connection.open();
  }

  private followOtherTab(): void {
    const { conversation_id: before } = this.kept;
    this.kept = this.shelf.read("localStorage", this.key) ?? {};
    if (this.kept.conversation_id !== before) this.update({ inputs: null });
    this.connect();
  }

  private tell(message: object): void {
    if (this.state.connection !== "open") return;
    this.lastCommand = "message" in message ? undefined : message;
    this.connection.send(message);
  }

  private keep(fields: Kept): void {
    const next = { ...this.kept, ...fields };
    if (JSON.stringify(next) !== JSON.stringify(this.kept))
      this.shelf.write("localStorage", this.key, (this.kept = next));
  }
}
