import { LayoutTemplate, Plus, Upload, Workflow } from "lucide-react";
import { useState } from "react";
import { useLocation, useSearchParams } from "wouter";
import { t } from "../../shared/phrases";
import { call, useCatalog, useGet, useRights } from "../api";
import { DescribeWorkflow } from "../describing/DescribeWorkflow";
import { Button } from "../ui/Buttons";
import { FormDialog } from "../ui/Dialog";
import { Empty, Loaded } from "../ui/Feedback";
import { Input } from "../ui/Field";
import { Page } from "../ui/Page";
import { FirstSteps, ShowFirstSteps } from "./FirstSteps";
import { Importing } from "./Importing";
import { WorkflowList } from "./WorkflowList";

export function Home() {
  const [workflows, { templates }, { canBuild }, [, navigate]] = [
    useGet("/workflows", {}),
    useCatalog(),
    useRights(),
    useLocation(),
  ];
  const [chosen, setCreating] = useState<{ name: string; template?: string }>();
  const [parameters, setParameters] = useSearchParams();
  const creating = chosen ?? (canBuild && parameters.has("new") ? { name: "" } : undefined); // the search leads to /?new
  const [isImporting, setImporting] = useState(false);

  const actions = canBuild && (
    <>
      <Button icon={Upload} onClick={() => setImporting(true)}>
        {t("Import")}
      </Button>
      <Button className="primary" icon={Plus} onClick={() => setCreating({ name: "" })}>
        {t("New workflow")}
      </Button>
    </>
  );

  return (
    <Page title={t("Workflows")} actions={actions}>
      {canBuild && <FirstSteps />}
      {canBuild && <DescribeWorkflow />}
      <Loaded query={workflows}>
        {(rows) =>
          rows.length ? (
            <WorkflowList workflows={rows} />
          ) : (
            <Empty icon={Workflow} title={t("No workflows yet")}>
              {t("A workflow is an assistant: a model, the tools that it may call, and the paths between them.")}
            </Empty>
          )
        }
      </Loaded>
      {canBuild && (
        <section className="stack tight">
          <h2>{t("Start from a template")}</h2>
          <div className="tiles">
            {templates.map(({ slug, name, greeting }) => (
              <button key={slug} className="tile" onClick={() => setCreating({ name, template: slug })}>
                <span className="glyph">
                  <LayoutTemplate />
                </span>
                <span>
                  <strong>{name}</strong>
                  <small>{greeting}</small>
                </span>
              </button>
            ))}
          </div>
        </section>
      )}
      {canBuild && <ShowFirstSteps />}
      {creating && (
        <FormDialog
          title={t("New workflow")}
          verb={t("Create")}
          submit={(entered) => call("post", "/workflows", { body: { ...creating, name: entered("name").trim() } })}
          then={(slug) => navigate(`/workflows/${slug}`)}
          onClose={() => {
            setCreating(undefined);
            setParameters({}, { replace: true });
          }}
        >
          <Input label={t("Name")} name="name" required maxLength={200} defaultValue={creating.name} />
        </FormDialog>
      )}
      {isImporting && <Importing onClose={() => setImporting(false)} />}
    </Page>
  );
}
