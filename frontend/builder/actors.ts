import { t } from "../shared/phrases";

/** Who did something. The server stores an email address, `operator`, `key NAME #ID` or a visitor's id. */
export function actorName(actor: string): string {
  if (actor === "operator") return t("operator");
  if (actor === "single sign-on") return t("Single sign-on");
  if (actor.startsWith("key ")) return t("key {name}", { name: actor.slice("key ".length) });
  return actor.startsWith("anonymous:") ? t("anonymous:{id}", { id: actor.slice("anonymous:".length) }) : actor;
}
