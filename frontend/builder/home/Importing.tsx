import { useState } from "react";
import { Link } from "wouter";
import { t } from "../../shared/phrases";
import { type Api, call, useCatalog } from "../api";
import { Dialog, FormDialog } from "../ui/Dialog";
import { Note } from "../ui/Feedback";
import { Checkbox, LabelledSelect } from "../ui/Field";
import { FileChoice } from "../ui/FileChoice";
import { DifyReport } from "./DifyReport";

// A bundle has no section called app.
const isFromDify = async (file: File) =>
  /^app:|"(mode|kind)":\s*"(app|advanced-chat|agent-chat)"|^\s*\{\s*"app":/m.test(await file.text());

export function Importing({ onClose }: { onClose: () => void }) {
  const { models } = useCatalog();
  const [{ file, isDify }, setChosen] = useState<{ file?: File; isDify?: boolean }>({});
  const [model, setModel] = useState(models[0] ?? "main");
  const [copy, setCopy] = useState(false);
  const [report, setReport] = useState<Api["Imported"] | Api["DifyReport"]>();
  const clashes = Boolean(report?.would_replace.length);
  const replace = clashes && !copy;

  async function choose(chosen?: File) {
    setChosen({});
    setReport(undefined);
    setCopy(false);
    if (chosen) setChosen({ file: chosen, isDify: await isFromDify(chosen) });
  }

  if (report && !clashes && "remarks" in report) return <DifyReport report={report} onClose={onClose} />;
  if (report && !clashes && "workflows" in report) {
    const { workflows, tools_and_models: defined, knowledge, left_out: leftOut, unset_secrets: unset } = report;
    return (
      <Dialog title={t("Imported")} onClose={onClose}>
        <div className="stack">
          {workflows.length > 0 && (
            <p className="row wrap">
              {t("Saved as drafts:")}
              {workflows.map((slug) => (
                <Link key={slug} href={`/workflows/${slug}`}>
                  {slug}
                </Link>
              ))}
            </p>
          )}
          {defined.length > 0 && <p>{t("Tools and models: {names}", { names: defined.join(", ") })}</p>}
          {knowledge.length > 0 && <p>{t("Knowledge bases: {names}", { names: knowledge.join(", ") })}</p>}
          {workflows.length + defined.length + knowledge.length === 0 && <p>{t("Nothing was changed.")}</p>}
          {leftOut.length > 0 && (
            <Note tone="warn">
              {t("Only an admin can import tools and models, so these were left out: {names}", {
                names: leftOut.join(", "),
              })}
            </Note>
          )}
          {unset.length > 0 && (
            <Note tone="warn">{t("These secrets still need a value: {names}", { names: unset.join(", ") })}</Note>
          )}
        </div>
      </Dialog>
    );
  }
  return (
    <FormDialog
      title={t("Import a workflow")}
      verb={replace ? t("Replace") : t("Import")}
      isDangerous={replace}
      canSubmit={Boolean(file)}
      submit={(): Promise<typeof report> =>
        isDify
          ? call("post", "/bundles/dify", { model, replace, as_a_copy: copy, body: file })
          : call("post", "/bundles", { replace, body: file })
      }
      then={setReport}
      onClose={onClose}
    >
      <FileChoice
        label={t("File")}
        hint={t("A bundle, or an app that was exported from Dify. Nothing is published.")}
        accept=".yaml,.yml,.json"
        required
        onChange={(chosen) => void choose(chosen)}
      />
      {isDify && (
        <LabelledSelect
          label={t("Model")}
          hint={t("This is an app from Dify. Each of its models is replaced by this one.")}
          value={model}
          options={models}
          onChange={setModel}
        />
      )}
      {clashes && (
        <Note tone="warn">
          {t("These exist already, and would be replaced: {names}", { names: report?.would_replace.join(", ") ?? "" })}
        </Note>
      )}
      {clashes && isDify && (
        <Checkbox
          label={t("Keep them, and import a copy")}
          checked={copy}
          onChange={(event) => setCopy(event.target.checked)}
        />
      )}
    </FormDialog>
  );
}
