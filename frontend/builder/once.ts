// Keeps one intention from becoming two requests. The server's half is callboard/builder/once.py.

export interface Answer {
  status: number;
  text: string;
  /** The network or a proxy failed, so the server may or may not have acted. */
  isLost: boolean;
}

const underWay = new Map<string, Promise<Answer>>();
const unanswered = new Map<string, string>();
const fileKeys = new WeakMap<Blob, string>();

export const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-"); // randomUUID needs HTTPS

function nameOf(body: string | Blob | undefined): string | undefined {
  if (!(body instanceof Blob)) return body;
  if (!fileKeys.has(body)) fileKeys.set(body, newKey());
  return fileKeys.get(body);
}

/**
 * An equal request that is still under way is joined, and one whose answer was lost is sent again under the same key.
 * Once it has been answered, an equal request is a new action.
 */
export function sendOnce(target: string, body: string | Blob | undefined, send: (key: string) => Promise<Answer>) {
  const action = `${target} ${nameOf(body)}`;
  const key = unanswered.get(action) ?? newKey();
  const answer =
    underWay.get(action) ??
    send(key).then((given) => {
      underWay.delete(action);
      if (given.isLost) unanswered.set(action, key);
      else unanswered.delete(action);
      return given;
    });
  underWay.set(action, answer);
  return answer;
}

/** After another change, such as switching a tool on again, repeating an earlier request is no longer a retry. */
export const forgetUnanswered = (): void => unanswered.clear();

const CONTROLS = "button, a[href]";
const COUNT_EVERY_PRESS = "[data-repeats], .react-flow__controls";

/** The second click of a double click would act again, or land on whatever the first one brought up. So would a held Enter. */
export function ignoreRepeatedPresses(): void {
  function ignore(event: Event, controls: string) {
    const { target } = event;
    if (!(target instanceof Element) || !target.closest(controls) || target.closest(COUNT_EVERY_PRESS)) return;
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener("click", (event) => event.detail > 1 && ignore(event, CONTROLS), true);
  addEventListener(
    "keydown",
    (event) => event.repeat && event.key === "Enter" && ignore(event, `${CONTROLS}, input`),
    true,
  );
}
