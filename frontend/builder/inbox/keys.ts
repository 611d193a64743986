import { useEffect, useEffectEvent } from "react";

/** Single keys, which do nothing while the person types or a dialog is open. */
export function useKeys(actions: Record<string, (() => void) | false | undefined>): void {
  const press = useEffectEvent((event: KeyboardEvent) => {
    const act = actions[event.key];
    const isTyping = event.target instanceof Element && event.target.closest("input, textarea, select");
    if (!act || isTyping || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
    event.preventDefault();
    act();
  });
  useEffect(() => {
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, []);
}
