import { Plus, Sheet } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { t } from "../../shared/phrases";
import { useGet, useRights } from "../api";
import { useWorkflowName } from "../names";
import { Empty, Loaded } from "../ui/Feedback";
import { Page, Pager, Table, When } from "../ui/Page";
import { SheetProgress, StateBadges } from "./wording";

export function Sheets() {
  const [page, setPage] = useState(1);
  const [{ canBuild }, workflowName] = [useRights(), useWorkflowName()];
  return (
    <Page
      title={t("Spreadsheets")}
      actions={
        canBuild && (
          <Link className="button primary" href="/sheets/new">
            <Plus />
            {t("Run over a spreadsheet")}
          </Link>
        )
      }
    >
      <Loaded query={useGet("/sheets", { page }, { refetchInterval: 5000 })}>
        {({ rows, has_more: hasMore }) => (
          <>
            {rows.length ? (
              <Table headings={[t("File"), t("Status"), t("sheet::Progress"), t("Workflow"), t("Started")]}>
                {rows.map((sheet) => (
                  <tr key={sheet.id}>
                    <td>
                      <Link className="whole-row clipped" href={`/sheets/${sheet.id}`}>
                        {sheet.name || t("File")}
                      </Link>
                    </td>
                    <td>
                      <StateBadges sheet={sheet} />
                    </td>
                    <td>
                      <SheetProgress sheet={sheet} />
                    </td>
                    <td>{workflowName(sheet.workflow)}</td>
                    <td>
                      <When at={sheet.created_at} />
                    </td>
                  </tr>
                ))}
              </Table>
            ) : (
              <Empty icon={Sheet} title={t("No spreadsheets yet")}>
                {t(
                  "Run a workflow once for each row of a CSV or Excel file, and download the results beside its columns.",
                )}
              </Empty>
            )}
            <Pager page={page} hasMore={hasMore} onChange={setPage} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
