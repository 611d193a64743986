import { CircleHelp, Hand, type LucideIcon, ShieldCheck, TriangleAlert } from "lucide-react";
import { language } from "../../shared/language";
import { type Phrase, t } from "../../shared/phrases";
import type { Api } from "../api";
import type { Tone } from "../ui/Feedback";

export type Item = Api["Item"];
export type Kind = NonNullable<Item["kind"]>;
export type Details = Api["Details"];

export const KINDS: Record<Kind, { name: Phrase; icon: LucideIcon; tone: Tone }> = {
  handover: { name: "Hand-over", icon: Hand, tone: "accent" },
  approval: { name: "Needs approval", icon: ShieldCheck, tone: "accent" },
  unknown_outcome: { name: "Outcome unknown", icon: TriangleAlert, tone: "warn" },
  question: { name: "Question", icon: CircleHelp, tone: "accent" },
};

const ANONYMOUS = "anonymous:";

/** A few letters of an anonymous visitor's id are enough to tell them from the others in a list. */
export const userName = (user: string): string =>
  user.startsWith(ANONYMOUS) ? t("Visitor {id}", { id: user.slice(ANONYMOUS.length, ANONYMOUS.length + 4) }) : user;

export function addressOf({ id, kind, conversation_id: conversation }: Item, filters?: URLSearchParams): string {
  const query = new URLSearchParams(filters);
  query.delete("item");
  if (kind && kind !== "handover") query.set("item", id);
  return `/inbox/${conversation}${query.size ? `?${query}` : ""}`;
}

const inUnits = (unit: string) =>
  new Intl.NumberFormat(language, { style: "unit", unit, unitDisplay: "narrow" }).format;
const [inDays, inHours, inMinutes] = [inUnits("day"), inUnits("hour"), inUnits("minute")];

export function waitOf(minutes: number): string {
  if (minutes >= 1440) return inDays(Math.floor(minutes / 1440));
  if (minutes >= 60) return inHours(Math.floor(minutes / 60));
  return minutes >= 1 ? inMinutes(minutes) : `<${inMinutes(1)}`;
}
