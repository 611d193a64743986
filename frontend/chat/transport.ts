// Two ways to carry the same messages. Each says hello by itself, and reports once that it has ended.

export interface Transport {
  send(message: object): void;
  close(): void;
}

export interface Ends {
  hello: () => object;
  onMessage: (message: never) => void;
  onEnd: () => void;
}

export function overSocket(address: string, { hello, onMessage, onEnd }: Ends): Transport {
  const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/ws/${address}`);
  const send = (message: object) => socket.send(JSON.stringify(message));
  socket.onopen = () => send(hello());
  socket.onmessage = ({ data }) => onMessage(JSON.parse(data) as never);
  socket.onclose = onEnd;
  return { send, close: () => socket.close() };
}

/** For where a proxy blocks WebSockets. EventSource will not do, as the credentials would have to go in the address. */
export function overHttp(address: string, { hello, onMessage, onEnd }: Ends): Transport {
  const open = new AbortController();
  const post = (...lines: object[]) =>
    fetch(`/${address}/messages`, {
      method: "POST",
      body: lines.map((line) => JSON.stringify(line)).join("\n"),
      signal: open.signal,
    });

  async function listen() {
    const reader = (await post(hello())).body?.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", part; (part = (await reader?.read())?.value) !== undefined;) {
      const events = (rest + part).split("\n\n");
      rest = events.pop() ?? "";
      for (const event of events) onMessage(JSON.parse(event.slice("data: ".length)) as never);
    }
  }

  listen().then(onEnd, onEnd);
  return {
    send: (message) =>
      void post(hello(), message)
        .then(async (response) => (await response.json()).forEach(onMessage))
        .catch(onEnd),
    close: () => open.abort(),
  };
}
