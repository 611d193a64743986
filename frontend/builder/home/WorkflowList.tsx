import { SearchX } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { language } from "../../shared/language";
import { t } from "../../shared/phrases";
import { actorName } from "../actors";
import { type Api, useGet, useRights } from "../api";
import { Button, Segments } from "../ui/Buttons";
import { Empty, Failure, type Tone } from "../ui/Feedback";
import { Table, When } from "../ui/Page";
import { PublishStateBadge } from "./PublishStateBadge";

const REFRESH_MS = 30_000;
const AT_FIRST = 50;
const SEARCH_FROM = 9;

interface Call {
  count: number;
  text: string;
  tone: Tone;
  href: string;
}

/** What needs a person, each with the page where it is dealt with. */
function callsOf(slug: string, activity: Api["Activity"] | undefined, canDecide: boolean): Call[] {
  if (!activity) return [];
  const { waiting, failed, unsent_notifications: unsent, refused_triggers: refused, tool_to_connect: tool } = activity;
  const [triggers, runs] = [`/workflows/${slug}/triggers`, `/runs?workflow=${slug}`];
  const calls: Call[] = [
    {
      count: waiting,
      text: t("{count} waiting for staff", { count: waiting }),
      tone: "warn",
      href: canDecide ? `/inbox?workflow=${slug}` : `${runs}&status=waiting`,
    },
    {
      count: failed,
      text: t("{count} failed in 24 hours", { count: failed }),
      tone: "bad",
      href: `${runs}&figure=failed&hours=24`,
    },
    { count: unsent, text: t("Notifications not sent: {count}", { count: unsent }), tone: "bad", href: triggers },
    { count: refused, text: t("Triggers refused: {count}", { count: refused }), tone: "warn", href: triggers },
    { count: tool ? 1 : 0, text: t("Account not connected"), tone: "bad", href: `/tools/edit?name=${tool}` },
  ];
  return calls.filter(({ count }) => count > 0);
}

export function WorkflowList({ workflows }: { workflows: Api["WorkflowRow"][] }) {
  const [{ data: activities, error }, { canDecide }] = [
    useGet("/activity", {}, { refetchInterval: REFRESH_MS }),
    useRights(),
  ];
  const [[search, setSearch], [view, setView], [count, setCount]] = [useState(""), useState("all"), useState(AT_FIRST)];

  const bySlug = new Map(Object.entries(activities ?? {}));
  const rows = workflows.map((workflow) => {
    const [activity, { release, has_changes: hasChanges }] = [bySlug.get(workflow.slug), workflow.publish_state];
    const calls = callsOf(workflow.slug, activity, canDecide);
    return { workflow, activity, calls, needsAttention: calls.length > 0 || Boolean(release && hasChanges) };
  });
  const needing = rows.filter(({ needsAttention }) => needsAttention);
  const found = (view === "attention" && needing.length ? needing : rows).filter(({ workflow: { name, slug } }) =>
    `${name} ${slug}`.toLowerCase().includes(search.trim().toLowerCase()),
  );

  return (
    <div className="stack tight workflows">
      <div className="filters">
        {rows.length >= SEARCH_FROM && (
          <input
            type="search"
            aria-label={t("Find a workflow")}
            placeholder={t("Find a workflow")}
            value={search}
            onChange={({ target }) => setSearch(target.value)}
          />
        )}
        {needing.length > 0 && (
          <Segments
            label={t("View")}
            value={view}
            options={[
              ["all", t("All ({count})", { count: rows.length })],
              ["attention", t("Need attention ({count})", { count: needing.length })],
            ]}
            onChange={setView}
          />
        )}
      </div>
      <Failure error={error} />
      {found.length ? (
        <Table headings={[t("Name"), t("Status"), t("Runs in 7 days"), t("Edited"), ""]}>
          {found.slice(0, count).map((row) => (
            <Row key={row.workflow.slug} {...row} isCounted={Boolean(activities)} />
          ))}
        </Table>
      ) : (
        <Empty icon={SearchX} title={t("No workflow has that name.")} />
      )}
      {found.length > count && (
        <div className="row end">
          <Button onClick={() => setCount(Infinity)}>{t("Show all {count}", { count: found.length })}</Button>
        </div>
      )}
    </div>
  );
}

interface RowProps {
  workflow: Api["WorkflowRow"];
  activity?: Api["Activity"];
  calls: Call[];
  isCounted: boolean;
}

function Row({ workflow, activity, calls, isCounted }: RowProps) {
  const { slug, name, publish_state: publishState, edited_at: at, edited_by: by } = workflow;
  return (
    <tr>
      <td>
        <Link className="whole-row" href={`/workflows/${slug}`}>
          {name}
        </Link>
        <small className="mono">{slug}</small>
      </td>
      <td>
        <div className="row wrap">
          <PublishStateBadge publishState={publishState} />
          {calls.map(({ text, tone, href }) => (
            <Link key={text} className={`badge ${tone}`} href={href}>
              {text}
            </Link>
          ))}
        </div>
      </td>
      <td>
        {activity?.last_run_at ? (
          <Week slug={slug} runs={activity.runs} last={activity.last_run_at} />
        ) : (
          isCounted && <small>{t("No runs")}</small>
        )}
      </td>
      <td>
        <When at={at} />
        <small>{actorName(by)}</small>
      </td>
      <td className="end">
        {publishState.is_public && (
          <a href={`/chat/${slug}`} target="_blank">
            {t("Open the chat")}
          </a>
        )}
      </td>
    </tr>
  );
}

function Week({ slug, runs, last }: { slug: string; runs: number[]; last: string }) {
  const most = Math.max(...runs);
  const bars = runs.map((count, day) => `M${day * 7 + 2.5} 24v-${1 + Math.ceil((count / most) * 23)}`).join("");
  return (
    <Link className="row week" href={`/runs?workflow=${slug}&figure=all&hours=168`}>
      <svg width="47" height="24" aria-hidden>
        <path d={bars} />
      </svg>
      <span>
        {runs.reduce((sum, count) => sum + count).toLocaleString(language)}
        <small>
          <When at={last} />
        </small>
      </span>
    </Link>
  );
}
