import { keepPreviousData } from "@tanstack/react-query";
import { Download, Pause, Play, RotateCw, Square, Trash2 } from "lucide-react";
import { useEffect, useState } from "react";
import { Link, useLocation } from "wouter";
import { t } from "../../shared/phrases";
import { type Api, call, useAction, useGet, useRights } from "../api";
import { downloadUrl } from "../files";
import { useWorkflowName } from "../names";
import { Button, IconButton, Segments } from "../ui/Buttons";
import { FormDialog } from "../ui/Dialog";
import { Badge, Failure, Loaded, Note } from "../ui/Feedback";
import { Page, Table, When } from "../ui/Page";
import { columnName, counted, ROW_STATUSES, type Sheet, SheetProgress, StateBadges } from "./wording";

type Status = Api["SheetLine"]["status"];

const COLUMNS_SHOWN = 3;

export function SheetPage({ id }: { id: string }) {
  const workflowName = useWorkflowName();
  const query = useGet(
    "/sheets/{sheet_id}",
    { sheet_id: id },
    { refetchInterval: ({ state: { data } }) => (data?.state === "running" || data?.counts.running ? 1500 : 10_000) },
  );
  return (
    <Loaded query={query}>
      {(sheet) => (
        <Page
          title={sheet.name || t("File")}
          lead={
            <>
              {workflowName(sheet.workflow)} · {sheet.by} · <When at={sheet.created_at} />
            </>
          }
          actions={[true, false].map((isWorkbook) => (
            <a
              key={String(isWorkbook)}
              className="button"
              href={downloadUrl(`/sheets/${id}/results`, { as_workbook: isWorkbook })}
              download
            >
              <Download />
              {isWorkbook ? t("Results for Excel") : "CSV"}
            </a>
          ))}
        >
          <Failure error={query.error} />
          <Controls sheet={sheet} />
          <Rows sheet={sheet} />
        </Page>
      )}
    </Loaded>
  );
}

function Controls({ sheet }: { sheet: Sheet }) {
  const [{ canBuild, canDecide }, [, navigate]] = [useRights(), useLocation()];
  const [asking, ask] = useState<"cancel" | "delete">();
  const [{ state, counts }, it] = [sheet, { sheet_id: sheet.id }];
  const action = useAction((verb: "pause" | "resume" | "retry") => call("post", `/sheets/{sheet_id}/${verb}`, it));
  const isOpen = state === "running" || state === "paused";
  return (
    <>
      <div className="row wrap spread">
        <div className="row wrap">
          <StateBadges sheet={sheet} />
          <SheetProgress sheet={sheet} />
        </div>
        {canBuild && (
          <div className="row wrap">
            {state === "running" && Boolean(counts.pending) && (
              <Button icon={Pause} onClick={() => action.mutate("pause")}>
                {t("Pause")}
              </Button>
            )}
            {state === "paused" && (
              <Button className="primary" icon={Play} onClick={() => action.mutate("resume")}>
                {t("sheet::Resume")}
              </Button>
            )}
            {sheet.can_be_retried && (
              <Button icon={RotateCw} onClick={() => action.mutate("retry")}>
                {t("Retry failed rows")}
              </Button>
            )}
            {isOpen ? (
              <Button icon={Square} onClick={() => ask("cancel")}>
                {t("Cancel the rest")}
              </Button>
            ) : (
              <IconButton icon={Trash2} label={t("Delete")} onClick={() => ask("delete")} />
            )}
          </div>
        )}
      </div>
      <Failure error={action.error} />
      {sheet.reason && <Note tone="warn">{sheet.reason}</Note>}
      {Boolean(counts.waiting) && (
        <p className="muted">
          {t("Rows that need staff wait in the Inbox.")} {canDecide && <Link href="/inbox">{t("Inbox")}</Link>}
        </p>
      )}
      {asking === "cancel" && (
        <FormDialog
          isDangerous
          title={t("Cancel the rest")}
          verb={t("Cancel the rest")}
          submit={() => call("post", "/sheets/{sheet_id}/cancel", it)}
          onClose={() => ask(undefined)}
        >
          <p>{t("No more rows start, and those under way are stopped. Writes that were sent are not undone.")}</p>
        </FormDialog>
      )}
      {asking === "delete" && (
        <FormDialog
          isDangerous
          title={t("Delete {name}?", { name: sheet.name })}
          verb={t("Delete")}
          submit={() => call("delete", "/sheets/{sheet_id}", it).then(() => navigate("/sheets"))}
          onClose={() => ask(undefined)}
        >
          <p>{t("Its rows are deleted. Their runs stay, and a new upload still repeats none of their writes.")}</p>
        </FormDialog>
      )}
    </>
  );
}

function Rows({ sheet: { id, columns, counts } }: { sheet: Sheet }) {
  const [{ status, page }, show] = useState<{ status: Status | ""; page: number }>({ status: "", page: 1 });
  const query = useGet(
    "/sheets/{sheet_id}/rows",
    { sheet_id: id, status: status || null, page },
    { placeholderData: keepPreviousData },
  );
  const [{ refetch }, progress] = [query, JSON.stringify(counts)];
  useEffect(() => void refetch({ cancelRefetch: false }), [refetch, progress]);
  const places = [...columns.keys()].slice(0, COLUMNS_SHOWN);
  const filters = (Object.keys(ROW_STATUSES) as Status[])
    .filter((each) => counts[each] || each === status)
    .map((each): [Status | "", string] => [each, `${ROW_STATUSES[each][0]} ${counted(counts[each] ?? 0)}`]);
  return (
    <>
      <div className="filters">
        <Segments<Status | "">
          label={t("Status")}
          value={status}
          options={[["", t("All rows")], ...filters]}
          onChange={(to) => show({ status: to, page: 1 })}
        />
      </div>
      <Loaded query={query}>
        {({ rows, has_more: hasMore }) => (
          <>
            <Table
              headings={[
                t("sheet::Row"),
                ...places.map((place) => columnName(columns, place)),
                t("Status"),
                t("Result"),
              ]}
            >
              {rows.map((row) => (
                <tr key={row.number}>
                  <td>
                    {row.run_id ? (
                      <Link className="whole-row" href={`/runs/${row.run_id}`}>
                        {row.number}
                      </Link>
                    ) : (
                      row.number
                    )}
                  </td>
                  {places.map((place) => (
                    <td key={place}>
                      <span className="clipped">{row.cells[place]}</span>
                    </td>
                  ))}
                  <td>
                    <Badge tone={ROW_STATUSES[row.status][1]}>{ROW_STATUSES[row.status][0]}</Badge>
                  </td>
                  <td className="breaking">
                    {row.result}
                    {row.error && <p className="bad">{row.error}</p>}
                  </td>
                </tr>
              ))}
            </Table>
            {(page > 1 || hasMore) && (
              <div className="row end">
                <Button data-repeats disabled={page <= 1} onClick={() => show({ status, page: page - 1 })}>
                  {t("Rows above")}
                </Button>
                <Button data-repeats disabled={!hasMore} onClick={() => show({ status, page: page + 1 })}>
                  {t("Rows below")}
                </Button>
              </div>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
