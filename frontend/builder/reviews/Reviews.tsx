import { Download, ThumbsDown } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { type Phrase, t } from "../../shared/phrases";
import { type Api, call, useAction, useGet, useRights } from "../api";
import { saveFile } from "../files";
import { useWorkflowName } from "../names";
import { Button, Segments } from "../ui/Buttons";
import { Badge, Empty, Failure, Loaded } from "../ui/Feedback";
import { Select } from "../ui/Field";
import { Facts, Page, Pager, When } from "../ui/Page";
import { CallList } from "./CallList";
import { ReviewDialog } from "./ReviewDialog";

const REASONS: Record<Api["Reviewable"]["reasons"][number], Phrase> = {
  rated_down: "Rated bad",
  failed: "Failed",
  invalid_arguments: "Invalid arguments",
};

export function Reviews() {
  const [[filters, setFilters], [opened, open]] = [useState({ workflow: "", done: false, page: 1 }), useState("")];
  const [{ canBuild }, { data: workflows = [] }] = [useRights(), useGet("/workflows", {})];
  const { workflow, done, page } = filters;
  const download = useAction(async () => {
    const lines = await call("get", "/reviews/fine-tuning", { workflow });
    if (!lines) throw new Error(t("No reviewed run has a call or an answer to learn from yet."));
    saveFile(`${workflow || "reviews"}.jsonl`, lines);
  });
  const actions = canBuild && (
    <Button icon={Download} isBusy={download.isPending} onClick={() => download.mutate()}>
      {t("Export for fine-tuning")}
    </Button>
  );
  return (
    <Page
      title={t("Reviews")}
      lead={t("Runs that were rated bad, failed, or had invalid arguments.")}
      actions={actions}
    >
      <Failure error={download.error} />
      <div className="filters">
        <Segments
          label={t("View")}
          value={done ? "done" : "open"}
          options={[
            ["open", t("To review")],
            ["done", t("Reviewed")],
          ]}
          onChange={(to) => setFilters({ workflow, done: to === "done", page: 1 })}
        />
        <Select
          label={t("Workflow")}
          value={workflow}
          options={[["", t("All workflows")], ...workflows.map(({ slug, name }): [string, string] => [slug, name])]}
          onChange={(to) => setFilters({ workflow: to, done, page: 1 })}
        />
      </div>
      <Loaded query={useGet("/reviews", filters)}>
        {({ rows, has_more: hasMore }) => (
          <>
            {rows.map((entry) => (
              <Entry key={entry.run_id} entry={entry} onReview={canBuild ? () => open(entry.run_id) : undefined} />
            ))}
            {!rows.length && (
              <Empty icon={ThumbsDown} title={t("Nothing here")}>
                {t("Mark the call that a run should have made, and turn it into a test or an example.")}
              </Empty>
            )}
            <Pager page={page} hasMore={hasMore} onChange={(to) => setFilters({ ...filters, page: to })} />
          </>
        )}
      </Loaded>
      {opened && <ReviewDialog run={opened} onClose={() => open("")} />}
    </Page>
  );
}

function Entry({ entry, onReview }: { entry: Api["Reviewable"]; onReview?: () => void }) {
  const workflowName = useWorkflowName();
  const title = entry.message.slice(0, 300) || t("(no message)");
  const facts = [
    ...entry.results.map(({ tool, text }) => ({ label: tool, value: text })),
    { label: t("Answer"), value: entry.answer.slice(0, 1000) },
    { label: t("Error"), value: entry.error ?? "" },
    { label: t("The user's comment"), value: entry.comment },
  ];
  return (
    <article className="sheet padded stack tight" aria-label={title}>
      <div className="row wrap">
        <h2 className="breaking">{title}</h2>
        {entry.reasons.map((reason) => (
          <Badge key={reason} tone="bad">
            {t(REASONS[reason])}
          </Badge>
        ))}
        {entry.was_right !== null && (
          <Badge tone={entry.was_right ? "good" : "warn"}>
            {t(entry.was_right ? "The model was right" : "The model was wrong")}
          </Badge>
        )}
        <small className="grow">
          {workflowName(entry.workflow)} · <When at={entry.created_at} />
        </small>
        <Link href={`/runs/${entry.run_id}`}>{t("Trace")}</Link>
        {onReview && <Button onClick={onReview}>{t("Review")}</Button>}
      </div>
      {entry.calls && <CallList calls={entry.calls} />}
      <Facts facts={facts.filter(({ value }) => value)} />
    </article>
  );
}
