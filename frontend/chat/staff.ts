// What a chat makes of the marks at which staff took its conversation and gave it back.

import { t } from "../shared/phrases";
import type { LoneMessage, Mark, Run } from "./transcript";

const BACK = t("You are back with the assistant.");

export const MARKS: Record<Mark, string> = {
  began: t("A person from our team will answer you here."),
  timeout: t("Nobody came. You are back with the assistant."),
  handed_back: BACK,
  silence: BACK,
  withdrawn: BACK,
};

export interface Standing {
  isWithStaff: boolean;
  /** Until staff first write, the run that asked for them. Stopping it takes the request back. */
  askedIn?: string;
}

export function standingOf(messages: LoneMessage[]): Standing {
  const isWithStaff = messages.findLast(({ handover }) => handover)?.handover === "began";
  return { isWithStaff, askedIn: messages.findLast(({ author }) => author === "staff")?.asked_in };
}

/** Flags the runs that asked for staff, that staff stopped, and those of the messages that were written to staff. */
export function withStaffsRuns(runs: Run[], messages: LoneMessage[]): Run[] {
  const marks = messages.filter(({ handover }) => handover);
  const isStaffs = ({ id, number }: Run) =>
    marks.some(
      ({ handover, asked_in, place }, index) =>
        handover === "began" &&
        (asked_in === id || (number >= place[0] && number <= (marks[index + 1]?.place[0] ?? number))),
    );
  return marks.length ? runs.map((run) => (isStaffs(run) ? { ...run, isWithStaff: true } : run)) : runs;
}

export const writerOf = ({ name }: LoneMessage): string =>
  name ? t("{name}, from our team", { name }) : t("From our staff");
