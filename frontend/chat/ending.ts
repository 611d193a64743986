// What the visitor is told of a run that did not reach its end. Told only "failed", they would pay or book again.

import { t } from "../shared/phrases";
import type { Run, ToolCard } from "./transcript";

/** The run's writes that took effect, may have, or are under way. */
export const writesOf = (run: Run): ToolCard[] =>
  run.items.filter(
    (item): item is ToolCard =>
      item.kind === "tool" && Boolean(item.writes) && item.state !== "failed" && item.state !== "unsent",
  );

/** Empty when there is nothing to add to the run's messages and cards. */
export function endingOf(run: Run): string {
  const writes = writesOf(run);
  if (run.status === "running" && run.isStopping && writes.some(({ state }) => state === "running"))
    return t("Stopping. The step that is under way cannot be called back, so it will finish first.");
  if (run.status !== "failed" && run.status !== "cancelled") return "";
  if (writes.length) {
    const effect = writes.every(({ state }) => state === "done")
      ? t("part of your request has already gone through. Please do not send it again.")
      : t("part of your request may have gone through. Please check before you send it again.");
    const named = writes.map(
      ({ title, state }) =>
        `${state === "done" ? t("chat::Done") : t("May have been done")}${t(": ")}${title || t("An action")}`,
    );
    const opening = run.status === "failed" ? t("I could not finish, but ") : t("I stopped before the end, but ");
    return [opening + effect, ...named].join("\n");
  }
  if (run.status === "failed") return t("Something went wrong on our side, and I could not finish.");
  return run.isWithStaff || run.items.some((item) => "state" in item && item.state === "dropped") ? "" : t("Stopped");
}
