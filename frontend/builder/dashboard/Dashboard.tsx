import { keepPreviousData } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import { useMemo } from "react";
import { useSearchParams } from "wouter";
import { t } from "../../shared/phrases";
import { type Api, useGet } from "../api";
import { Empty, Loaded } from "../ui/Feedback";
import { Select } from "../ui/Field";
import { Page, Table } from "../ui/Page";
import { Charts } from "./Charts";
import { SideBySide } from "./SideBySide";
import { type Scope, Value } from "./Value";
import {
  counted,
  type Reading,
  readingsOf,
  rest,
  share,
  staffReadings,
  stoppedByAnyGuard,
  stoppedByEachGuard,
} from "./wording";

const PERIODS: [string, string][] = [
  ["1", t("The last day")],
  ["7", t("The last week")],
  ["30", t("The last 30 days")],
  ["90", t("The last 90 days")],
];
const RELEASES_SHOWN = 6;

/** On the hour or at midnight, so that each bar of a chart is a whole one. */
function startOf(days: number): string {
  const start = new Date();
  if (days === 1) start.setHours(start.getHours() - 23, 0, 0, 0);
  else start.setHours(-24 * (days - 1), 0, 0, 0);
  return start.toISOString();
}

const nameOf = ({ workflow, number }: Api["ReleaseFigures"]) => `${workflow} #${number}`;

export function Dashboard() {
  const [address, setAddress] = useSearchParams();
  const { workflow = "", release = "", tool = "", days: asked } = Object.fromEntries(address);
  const days = PERIODS.find(([each]) => each === asked)?.[0] ?? "7";
  const since = useMemo(() => startOf(Number(days)), [days]);
  const scope = { workflow, release, tool, since };
  const { data: workflows = [] } = useGet("/workflows", {});
  const query = useGet("/dashboard", scope, { placeholderData: keepPreviousData });
  // The choices come from the whole workflow, so that choosing one does not hide the others.
  const { data: choices } = useGet("/dashboard", { ...scope, release: "", tool: "" });

  function set(changes: Record<string, string>) {
    const next = Object.entries({ ...Object.fromEntries(address), ...changes });
    setAddress(new URLSearchParams(next.filter(([, each]) => each)));
  }

  return (
    <Page title={t("Dashboard")} lead={t("Finished runs of real users. Choose a figure to see its runs.")}>
      <div className="filters">
        <Select
          label={t("Workflow")}
          value={workflow}
          options={[["", t("All workflows")], ...workflows.map(({ slug, name }): [string, string] => [slug, name])]}
          onChange={(to) => set({ workflow: to, release: "", tool: "" })}
        />
        <Select
          label={t("Release")}
          value={release}
          options={[
            ["", t("All releases")],
            ...(choices?.releases ?? []).map((each): [string, string] => [each.id, nameOf(each)]),
          ]}
          onChange={(to) => set({ release: to })}
        />
        <Select
          label={t("Tool")}
          value={tool}
          options={[["", t("All tools")], ...(choices?.tools ?? []).map((each) => each.tool)]}
          onChange={(to) => set({ tool: to })}
        />
        <Select label={t("Period")} value={days} options={PERIODS} onChange={(to) => set({ days: to })} />
      </div>
      <Loaded query={query}>
        {(dashboard) =>
          dashboard.figures.runs || dashboard.tested.of || dashboard.staff.without_staff.of ? (
            <div className="stack dashboard" aria-busy={query.isPlaceholderData}>
              <Tiles dashboard={dashboard} scope={scope} />
              {dashboard.figures.runs > 0 && <Details dashboard={dashboard} scope={scope} />}
            </div>
          ) : (
            <Empty icon={ChartColumn} title={t("No figures yet")}>
              {t("Publish a workflow and send it a message, or choose a longer period. Test chats are not counted.")}
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

interface Props {
  dashboard: Api["Dashboard"];
  scope: Scope;
}

function Tiles({ dashboard, scope }: Props) {
  const { runs, failed, valid, errors, p50, p95, p99, tokens, cost, rated } = readingsOf(dashboard.figures);
  const group = (title: string, note: string, readings: Reading[]) => (
    <section className="sheet padded stack tight">
      <h2>{title}</h2>
      <dl className="readings">
        {readings.map((reading) => (
          <div key={reading.label}>
            <dt>{reading.label}</dt>
            <dd>
              <Value reading={reading} scope={scope} />
            </dd>
          </div>
        ))}
      </dl>
      <small>{note}</small>
    </section>
  );
  return (
    <div className="charts">
      {group(t("Use"), t("Each message is a run."), [
        runs,
        failed,
        { ...share(t("Conversations with a call"), "calling", dashboard.calling), view: "conversations" },
      ])}
      {group(
        t("Staff"),
        t("A hand-over or a decision by staff needs a person. The time is from a hand-over to their first reply."),
        staffReadings(dashboard.staff),
      )}
      {group(t("End-to-end time"), t("From the message to the end of the run, less waits for a person."), [
        p50,
        p95,
        p99,
      ])}
      {group(t("Calls"), t("A model's corrections are not first tries."), [
        valid,
        share(t("Invalid arguments"), "invalid", rest(dashboard.figures.valid_first_tries)),
        errors,
      ])}
      {group(t("Stopped by guards"), t("Calls that were never sent."), stoppedByEachGuard(dashboard.tools))}
      {group(t("Call accuracy"), t("Reviews favour runs that went wrong, so the two are kept apart."), [
        share(t("In reviewed runs"), "reviewed", dashboard.reviewed),
        share(t("In test sets"), "tested", dashboard.tested),
      ])}
      {group(t("Tokens and cost"), t("A cost needs the model's prices, and the provider's count."), [tokens, cost])}
      {group(t("Ratings"), t("Of the runs that users rated."), [
        rated,
        share(t("Rated bad"), "rated_down", rest(dashboard.figures.rated_up)),
      ])}
    </div>
  );
}

function Details({ dashboard, scope }: Props) {
  const busiest = dashboard.releases.toSorted((one, other) => other.figures.runs - one.figures.runs);
  const releases = dashboard.releases.filter((each) => busiest.indexOf(each) < RELEASES_SHOWN);
  return (
    <>
      <Charts dashboard={dashboard} />
      {dashboard.tools.length > 0 && (
        <>
          <h2>{t("By tool")}</h2>
          <Table
            headings={[
              t("Tool"),
              t("Calls"),
              t("Valid at the first try"),
              t("Invalid arguments"),
              t("Tool errors"),
              t("Stopped by guards"),
            ]}
          >
            {dashboard.tools.map(({ tool, calls, valid_first_tries: valid, errors, stopped }) => (
              <tr key={tool}>
                <td className="mono">{tool}</td>
                {[
                  { label: t("Calls"), figure: "calling", value: counted(calls) } satisfies Reading,
                  share(t("Valid at the first try"), "valid", valid),
                  share(t("Invalid arguments"), "invalid", rest(valid)),
                  share(t("Tool errors"), "tool_errors", errors),
                  stoppedByAnyGuard(stopped),
                ].map((reading) => (
                  <td key={reading.figure}>
                    <Value reading={reading} scope={{ ...scope, tool }} />
                  </td>
                ))}
              </tr>
            ))}
          </Table>
        </>
      )}
      {releases.length > 1 && (
        <>
          <h2>{busiest.length > RELEASES_SHOWN ? t("The busiest releases") : t("By release")}</h2>
          <SideBySide
            columns={releases.map((each) => ({
              label: nameOf(each),
              figures: each.figures,
              scope: { ...scope, release: each.id },
            }))}
          />
        </>
      )}
    </>
  );
}
