import { CalendarClock, Ellipsis, Webhook } from "lucide-react";
import { Link } from "wouter";
import { t } from "../../shared/phrases";
import { inWords, SCHEMES } from "../triggers/wording";
import { useEditor, useEditorState } from "./editor";
import { TRIGGERS } from "./frames";

/** The schedules and webhooks that start a workflow. They hang before its start node, and move with it. */
export function StartTriggers() {
  const href = `/workflows/${useEditor().slug}/triggers`;
  const triggers = useEditorState(({ drawing }) => drawing.settings.triggers);
  const fired = useEditorState((state) => state.firedTrigger);
  if (!triggers.length) return null;
  const inOrder = triggers.toSorted((one, other) => Number(other.name === fired) - Number(one.name === fired));
  const shown = triggers.length > TRIGGERS.most ? inOrder.slice(0, TRIGGERS.most - 1) : triggers;
  return (
    <ul className="start-triggers nodrag" aria-label={t("Triggers")}>
      {shown.map(({ name, cron, webhook }) => {
        const when = webhook ? SCHEMES[webhook][0] : inWords(cron ?? "");
        return (
          <li key={name}>
            <Link href={href} title={`${name}\n${when}`} aria-current={name === fired}>
              {webhook ? <Webhook /> : <CalendarClock />}
              <span>
                <b className="clipped">{name}</b>
                <small className="clipped">{when}</small>
              </span>
            </Link>
          </li>
        );
      })}
      {shown.length < triggers.length && (
        <li>
          <Link href={href}>
            <Ellipsis />
            {t("{count} more", { count: triggers.length - shown.length })}
          </Link>
        </li>
      )}
    </ul>
  );
}
