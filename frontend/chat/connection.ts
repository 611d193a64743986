// Keeps one connection up: again after a drop or a silence, and over HTTP if no WebSocket has ever got through.

import { overHttp, overSocket, type Transport } from "./transport";

const GREETING_MS = 5000;
const SILENCE_MS = 40_000; // the server sends a beat every 15 seconds
const LONGEST_RETRY_MS = 5000;

interface Owner<Message> {
  hello(): object;
  onMessage(message: Message): void;
  onLost(): void;
}

export class Connection<Message> {
  isOverHttp = false;
  private transport?: Transport;
  private timer?: number;
  private failures = 0;
  private socketsWork = false;

  constructor(
    private address: string,
    private owner: Owner<Message>,
  ) {}

  open(): void {
    this.close();
    const transport: Transport = (this.isOverHttp ? overHttp : overSocket)(this.address, {
      hello: () => this.owner.hello(),
      onEnd: () => transport === this.transport && this.lose(),
      onMessage: (message) => {
        if (transport !== this.transport) return;
        this.failures = 0;
        this.socketsWork ||= !this.isOverHttp;
        this.wait(SILENCE_MS, () => this.lose());
        this.owner.onMessage(message);
      },
    });
    this.transport = transport;
    this.wait(this.isOverHttp || this.socketsWork ? SILENCE_MS : GREETING_MS, () => this.lose());
  }

  send(message: object): void {
    this.transport?.send(message);
  }

  close(): void {
    const { transport } = this;
    this.transport = undefined;
    clearTimeout(this.timer);
    transport?.close();
  }

  lose(): void {
    this.close();
    this.isOverHttp = !this.isOverHttp && !this.socketsWork && this.address.startsWith("chat/");
    this.owner.onLost();
    this.wait(Math.min(250 * 2 ** this.failures++, LONGEST_RETRY_MS), () => this.open());
  }

  private wait(milliseconds: number, then: () => void): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(then, milliseconds);
  }
}
