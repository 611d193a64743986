import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { useState } from "react";
import { useLocation, useSearchParams } from "wouter";
import { t } from "../../shared/phrases";
import { type Api, call, Refusal, useAction, useGet } from "../api";
import { Button } from "../ui/Buttons";
import { Failure, Loading, Note } from "../ui/Feedback";
import { Checkbox, Input, LabelledSelect } from "../ui/Field";
import { FileChoice } from "../ui/FileChoice";
import { Page, Section, useSettled } from "../ui/Page";
import { Columns, RowsPreview, Writes } from "./Preview";
import { counted } from "./wording";

interface Choices {
  mode: string;
  tab?: string;
  heading_row?: number;
  encoding?: string;
  mapping?: Api["Mapping"];
  run_repeats?: boolean;
}

const MODES: [string, string][] = [
  ["draft", t("Rehearse on the draft")],
  ["shadow", t("Rehearse on the live release")],
  ["live", t("Run for real, on the live release")],
];
const ENCODINGS: (string | [string, string])[] = [
  ["", t("sheet::Automatic")],
  "gb18030",
  "big5",
  "windows-1252",
  "shift_jis",
];

export function NewSheet() {
  const [[address], [, navigate]] = [useSearchParams(), useLocation()];
  const { data: workflows = [] } = useGet("/workflows", {});
  const [chosenSlug, setSlug] = useState(address.get("workflow"));
  const slug = chosenSlug ?? workflows[0]?.slug ?? "";
  const [upload, setUpload] = useState<{ file: File; at: number }>();
  const [choices, setChoices] = useState<Choices>({ mode: "draft" });
  const choose = (changed: Partial<Choices>) => setChoices({ ...choices, ...changed });
  const readAgain = (changed: Partial<Choices>) => choose({ ...changed, mapping: undefined, run_repeats: false });

  const written = JSON.stringify(choices);
  const settled = useSettled(written);
  const query = useQuery({
    queryKey: ["sheet preview", slug, upload?.at, settled],
    queryFn: () => call("post", "/workflows/{slug}/sheets/preview", { slug, choices: settled, body: upload?.file }),
    enabled: Boolean(slug && upload),
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
    gcTime: 0,
  });
  const preview = upload && !query.error ? query.data : undefined;
  const isCurrent = !query.isFetching && written === settled;
  const start = useAction(async () => {
    const given = { slug, choices: written, ticket: preview?.ticket ?? "", file_name: upload?.file.name };
    try {
      // Leaving at once keeps the preview from being read again, with every row now a repeat.
      navigate(`/sheets/${await call("post", "/workflows/{slug}/sheets", { ...given, body: upload?.file })}`);
    } catch (error) {
      // A start that got no answer may have happened. Its ticket starts one sheet, and a new preview's would start another.
      if (!(error instanceof Refusal && error.mayPass)) void query.refetch();
      throw error;
    }
  });

  return (
    <Page
      title={t("Run over a spreadsheet")}
      lead={t("Each row becomes one run. Nothing is stored or sent until you start.")}
    >
      <Section title={t("File")}>
        <div className="sheet-fields">
          <LabelledSelect
            label={t("Workflow")}
            value={slug}
            options={workflows.map(({ slug, name }): [string, string] => [slug, name])}
            onChange={(to) => {
              setSlug(to);
              readAgain({});
            }}
          />
          <LabelledSelect
            label={t("How to run")}
            value={choices.mode}
            options={MODES}
            onChange={(mode) => choose({ mode })}
          />
          <FileChoice
            label={t("CSV or Excel file")}
            hint={t("Up to 10,000 rows, 100 columns and 10 MB.")}
            accept=".csv,.tsv,.txt,.xlsx,.xlsm,.xls,.ods"
            onChange={(file) => {
              setUpload(file && { file, at: Date.now() });
              setChoices(({ mode }) => ({ mode }));
            }}
          />
          {preview && preview.tabs.length > 1 && (
            <LabelledSelect
              label={t("sheet::Tab")}
              value={choices.tab ?? preview.tab}
              options={preview.tabs}
              onChange={(tab) => readAgain({ tab, heading_row: 0 })}
            />
          )}
          {upload && /\.(csv|tsv|txt)$/i.test(upload.file.name) && (
            <LabelledSelect
              label={t("Encoding")}
              value={choices.encoding ?? ""}
              options={ENCODINGS}
              onChange={(encoding) => readAgain({ encoding })}
            />
          )}
          {upload && (
            <Input
              type="number"
              min={1}
              label={t("Row of the headings")}
              placeholder={String(preview?.heading_row ?? "")}
              value={choices.heading_row || ""}
              onChange={({ target }) => readAgain({ heading_row: Math.max(0, Math.floor(Number(target.value))) })}
            />
          )}
        </div>
        {preview?.warning && <Note tone="warn">{preview.warning}</Note>}
        <Failure error={query.error} />
      </Section>
      {query.isLoading && <Loading />}
      {preview && (
        <>
          <Columns
            preview={preview}
            mapping={choices.mapping ?? preview.mapping}
            onChange={(mapping) => choose({ mapping })}
          />
          <RowsPreview preview={preview} />
          <Section title={t("What it may send")}>
            {isCurrent ? <Writes preview={preview} isForReal={choices.mode === "live"} /> : <Loading />}
            {preview.repeats > 0 && (
              <Checkbox
                label={t("Also run the repeated rows ({count})", { count: counted(preview.repeats) })}
                hint={t(
                  "They equal a row above them, or one of an earlier upload. Running them may send their writes a second time.",
                )}
                checked={Boolean(choices.run_repeats)}
                onChange={({ target }) => choose({ run_repeats: target.checked })}
              />
            )}
            <Failure error={start.error} />
            <div className="row end">
              <Button
                className="primary"
                icon={Play}
                disabled={!isCurrent || !preview.to_run}
                isBusy={start.isPending}
                onClick={() => start.mutate()}
              >
                {choices.mode === "live"
                  ? t("Run for real (rows: {count})", { count: counted(preview.to_run) })
                  : t("Rehearse (rows: {count})", { count: counted(preview.to_run) })}
              </Button>
            </div>
          </Section>
        </>
      )}
    </Page>
  );
}
