// A browser may forbid storage, or have it full. Things then work, but start afresh on a reload.

export type Store = "localStorage" | "sessionStorage";

const PREFIX = "callboard:";

export function read<T>(store: Store, key: string): T | null {
  try {
    return JSON.parse(window[store].getItem(PREFIX + key) ?? "null");
  } catch {
    return null;
  }
}

export function write(store: Store, key: string, value: unknown): void {
  try {
    if (value === null) window[store].removeItem(PREFIX + key);
    else window[store].setItem(PREFIX + key, JSON.stringify(value));
  } catch {
    // See above.
  }
}

export function keysIn(store: Store): string[] {
  try {
    return Object.keys(window[store]).flatMap((name) => (name.startsWith(PREFIX) ? name.slice(PREFIX.length) : []));
  } catch {
    return [];
  }
}

/** Tells of each key that another tab changes. */
export function watch(listener: (key: string) => void, options?: AddEventListenerOptions): void {
  addEventListener("storage", ({ key }) => key?.startsWith(PREFIX) && listener(key.slice(PREFIX.length)), options);
}
