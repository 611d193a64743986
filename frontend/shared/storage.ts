// A browser may forbid storage, or have it full. Things then work, but start afresh on a reload.

type Store = "localStorage" | "sessionStorage";

export function read<T>(store: Store, key: string): T | null {
  try {
    return JSON.parse(window[store].getItem(`callboard:${key}`) ?? "null");
  } catch {
    return null;
  }
}

export function write(store: Store, key: string, value: unknown): void {
  try {
    if (value === null) window[store].removeItem(`callboard:${key}`);
    else window[store].setItem(`callboard:${key}`, JSON.stringify(value));
  } catch {
    // See above.
  }
}
