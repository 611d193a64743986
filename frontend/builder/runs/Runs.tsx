import { keepPreviousData } from "@tanstack/react-query";
import { Download, ListTree, X } from "lucide-react";
import { useMemo } from "react";
import { Link, useSearchParams } from "wouter";
import { t } from "../../shared/phrases";
import { type Api, useGet } from "../api";
import { type Figure, RUNS_BEHIND } from "../dashboard/wording";
import { downloadUrl } from "../files";
import { duration, moment, secondsBetween } from "../format";
import { fieldsOf, textOf } from "../json";
import { useWorkflowName } from "../names";
import { Button, Segments } from "../ui/Buttons";
import { Badge, Empty, Loaded } from "../ui/Feedback";
import { Checkbox, Select } from "../ui/Field";
import { Page, Pager, Table, useSettled, When } from "../ui/Page";
import { StatusBadge, STATUSES } from "./status";
import { UserMemory } from "./UserMemory";

const PERIODS: [string, string][] = [
  ["", t("Any time")],
  ["1", t("The last hour")],
  ["24", t("The last day")],
  ["168", t("The last week")],
];
const LIVE_LIST = { placeholderData: keepPreviousData, refetchInterval: 5000 };

export function Runs() {
  const [address, setAddress] = useSearchParams();
  const {
    view = "runs",
    workflow = "",
    status = "",
    failed_calls = "",
    source = "",
    hours = "",
    search = "",
    conversation = "",
    figure = "",
    release = "",
    tool = "",
    since: from = "",
    page = "1",
  } = Object.fromEntries(address);
  const { data: workflows = [] } = useGet("/workflows", {});
  const since = useMemo(
    () => (Number(hours) ? new Date(Date.now() - Number(hours) * 3_600_000).toISOString() : null),
    [hours],
  );
  const filters = {
    workflow,
    status,
    failed_calls: Boolean(failed_calls),
    source,
    since: since ?? from,
    conversation,
    figure,
    release,
    tool,
    search: useSettled(search),
    page: Number(page),
  } as Api["Filters"];

  function set(name: string, value: string) {
    const next = Object.entries({ ...Object.fromEntries(address), page: "", [name]: value }).filter(([, each]) => each);
    setAddress(new URLSearchParams(next), { replace: name === "search" });
  }

  const narrowings = {
    figure: figure && (RUNS_BEHIND[figure as Figure] ?? figure),
    release: release && t("One release"),
    tool,
    since: from && !since && t("Since {time}", { time: Date.parse(from) ? moment(from) : from }),
  };
  const List = view === "runs" ? RunList : ConversationList;
  return (
    <Page
      title={t("Runs")}
      actions={
        <>
          <a className="button" href={downloadUrl("/runs.csv", filters)} download>
            <Download />
            {t("Export as CSV")}
          </a>
          <Segments
            label={t("View")}
            value={view}
            options={[
              ["runs", t("Runs")],
              ["conversations", t("Conversations")],
            ]}
            onChange={(to) => set("view", to)}
          />
        </>
      }
    >
      <div className="filters">
        <input
          type="search"
          aria-label={t("Search")}
          placeholder={t("Words in a message, or a user's id")}
          value={search}
          onChange={(event) => set("search", event.target.value)}
        />
        <Select
          label={t("Workflow")}
          value={workflow}
          options={[["", t("All workflows")], ...workflows.map(({ slug, name }): [string, string] => [slug, name])]}
          onChange={(to) => set("workflow", to)}
        />
        <Select
          label={t("Status")}
          value={status}
          options={[
            ["", t("Any status")],
            ...Object.entries(STATUSES).map(([each, [text]]): [string, string] => [each, text]),
          ]}
          onChange={(to) => set("status", to)}
        />
        <Select
          label={t("Source")}
          value={source}
          options={[
            ["", t("Live and test")],
            ["live", t("Live")],
            ["test", t("Test")],
          ]}
          onChange={(to) => set("source", to)}
        />
        <Select label={t("Period")} value={hours} options={PERIODS} onChange={(to) => set("hours", to)} />
        <Checkbox
          label={t("A call failed")}
          checked={Boolean(failed_calls)}
          onChange={({ target }) => set("failed_calls", target.checked ? "true" : "")}
        />
        {conversation && (
          <Button icon={X} onClick={() => set("conversation", "")}>
            {t("One conversation")}
          </Button>
        )}
        {Object.entries(narrowings).map(
          ([name, text]) =>
            text && (
              <Button key={name} icon={X} onClick={() => set(name, "")}>
                {text}
              </Button>
            ),
        )}
      </div>
      {conversation && <UserMemory conversation={conversation} />}
      <List filters={filters} onPage={(to) => set("page", String(to))} />
    </Page>
  );
}

interface ListProps {
  filters: Api["Filters"];
  onPage: (page: number) => void;
}

const NoRuns = () => (
  <Empty icon={ListTree} title={t("No runs here")}>
    {t("Each message to a workflow is a run. Send one in a test chat, or loosen the filters.")}
  </Empty>
);

const Who = ({ row }: { row: { user_id: string; tester: number | null } }) => (
  <td>
    {row.tester ? (
      <Badge tone="accent">{t("Test")}</Badge>
    ) : (
      <span className="clipped" title={row.user_id}>
        {row.user_id.startsWith("anonymous:") ? t("Visitor") : row.user_id}
      </span>
    )}
  </td>
);

function RunList({ filters, onPage }: ListProps) {
  const workflowName = useWorkflowName();
  return (
    <Loaded query={useGet("/runs", filters, LIVE_LIST)}>
      {({ rows, has_more: hasMore }) => (
        <>
          {rows.length ? (
            <Table headings={[t("Message"), t("Status"), t("Workflow"), t("User"), t("Took"), t("Started")]}>
              {rows.map((row) => (
                <tr key={row.id}>
                  <td>
                    <Link className="whole-row clipped" href={`/runs/${row.id}`}>
                      {row.excerpt || t("(no message)")}
                    </Link>
                    {Boolean(fieldsOf(row.origin).node) && (
                      <small>{t("Only the node {node}", { node: textOf(fieldsOf(row.origin).node) })}</small>
                    )}
                    {Boolean(fieldsOf(row.origin).sheet) && (
                      <small>{t("Row {number} of a spreadsheet", { number: textOf(fieldsOf(row.origin).row) })}</small>
                    )}
                    {Boolean(fieldsOf(row.origin).trigger) && (
                      <small>{t("trigger: {value}", { value: textOf(fieldsOf(row.origin).trigger) })}</small>
                    )}
                  </td>
                  <td>
                    <div className="row wrap">
                      <StatusBadge status={row.status} />
                      {row.has_failed_calls && <Badge tone="bad">{t("A call failed")}</Badge>}
                    </div>
                  </td>
                  <td>{workflowName(row.workflow)}</td>
                  <Who row={row} />
                  <td>{row.finished_at && duration(secondsBetween(row.created_at, row.finished_at))}</td>
                  <td>
                    <When at={row.created_at} />
                  </td>
                </tr>
              ))}
            </Table>
          ) : (
            <NoRuns />
          )}
          <Pager page={filters.page} hasMore={hasMore} onChange={onPage} />
        </>
      )}
    </Loaded>
  );
}

function ConversationList({ filters, onPage }: ListProps) {
  const workflowName = useWorkflowName();
  return (
    <Loaded query={useGet("/conversations", filters, LIVE_LIST)}>
      {({ rows, has_more: hasMore }) => (
        <>
          {rows.length ? (
            <Table headings={[t("First message"), t("Messages"), t("Workflow"), t("User"), t("Started")]}>
              {rows.map((row) => (
                <tr key={row.id}>
                  <td>
                    <Link className="whole-row clipped" href={`/runs?conversation=${row.id}`}>
                      {row.excerpt || t("(no message)")}
                    </Link>
                  </td>
                  <td>{row.runs_started}</td>
                  <td>{workflowName(row.workflow)}</td>
                  <Who row={row} />
                  <td>
                    <When at={row.created_at} />
                  </td>
                </tr>
              ))}
            </Table>
          ) : (
            <NoRuns />
          )}
          <Pager page={filters.page} hasMore={hasMore} onChange={onPage} />
        </>
      )}
    </Loaded>
  );
}
