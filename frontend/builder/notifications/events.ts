// What a notification can be sent for, and what its templates can read.

import { t } from "../../shared/phrases";
import type { Api } from "../api";

export type Rule = Api["NotifyRule"];
export type EventType = Rule["when"][number];

export const EVENTS: Record<EventType, string> = {
  staff_approval: t("Staff are asked to approve or answer"),
  unknown_outcome: t("A write's outcome is unknown"),
  handoff: t("A conversation is handed to staff"),
  message: t("Staff write, or the assistant writes later"),
  failed: t("A run fails"),
  finished: t("A run succeeds"),
};

export const NEEDING_A_PERSON: EventType[] = ["staff_approval", "unknown_outcome", "handoff", "failed"];

const FIELDS =
  "summary link type time workflow run_id conversation_id tool title arguments error answer output conversation_key author name text";

export const VARIABLES = Object.fromEntries(
  [...FIELDS.split(" ").map((field) => `event.${field}`), "message", "inputs", "user.id"].map((path) => [path, {}]),
);
