import { language } from "../../shared/language";
import { t } from "../../shared/phrases";
import type { Api } from "../api";
import { Badge, type Tone } from "../ui/Feedback";

export type Sheet = Api["SheetSummary"];

export const ROW_STATUSES: Record<Api["SheetLine"]["status"], [string, Tone]> = {
  pending: [t("Not started"), "plain"],
  running: [t("Running"), "accent"],
  waiting: [t("Waiting"), "warn"],
  succeeded: [t("Succeeded"), "good"],
  failed: [t("Failed"), "bad"],
  cancelled: [t("Cancelled"), "plain"],
  skipped: [t("sheet::Skipped"), "warn"],
};

const STATES: Record<Sheet["state"], [string, Tone]> = {
  running: [t("Running"), "accent"],
  paused: [t("Paused"), "warn"],
  cancelled: [t("Cancelled"), "plain"],
  finished: [t("sheet::Finished"), "good"],
};

export const counted = (count: number): string => count.toLocaleString(language);

export const columnName = (columns: string[], place: number): string =>
  columns[place] || t("Column {number}", { number: place + 1 });

export const StateBadges = ({ sheet }: { sheet: Sheet }) => (
  <div className="row wrap">
    <Badge tone={STATES[sheet.state][1]}>{STATES[sheet.state][0]}</Badge>
    {!sheet.sends_writes && <Badge>{t("Rehearsal")}</Badge>}
  </div>
);

export function SheetProgress({ sheet: { counts } }: { sheet: Sheet }) {
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  const ended = total - (counts.pending ?? 0) - (counts.running ?? 0) - (counts.waiting ?? 0);
  const label = t("{ended} of {total} rows", { ended: counted(ended), total: counted(total) });
  return (
    <div className="row wrap">
      <progress aria-label={label} value={ended} max={total} />
      <small>{label}</small>
    </div>
  );
}
