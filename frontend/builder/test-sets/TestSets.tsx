import { FlaskConical, Play, Plus, Settings2 } from "lucide-react";
import { useState } from "react";
import { Link, useSearchParams } from "wouter";
import { t } from "../../shared/phrases";
import { type Api, useGet, useRights } from "../api";
import { useWorkflowName } from "../names";
import { Button, Segments } from "../ui/Buttons";
import { Badge, Empty, Loaded } from "../ui/Feedback";
import { Select } from "../ui/Field";
import { Page, Table } from "../ui/Page";
import { Cases } from "./Cases";
import { Results } from "./Results";
import { RunDialog, SetDialog } from "./SetDialogs";

export function TestSets() {
  const [address, setAddress] = useSearchParams();
  const workflows = useGet("/workflows", {});
  const slug = address.get("workflow") ?? workflows.data?.[0]?.slug ?? "";
  const testable = useGet("/workflows/{slug}/test-sets", { slug }, { enabled: Boolean(slug) });
  const [{ canBuild }, [isAdding, setAdding]] = [useRights(), useState(false)];

  const open = testable.data?.sets.find(({ id }) => String(id) === address.get("set"));
  if (open && testable.data) return <SetPage key={open.id} slug={slug} set={open} testable={testable.data} />;
  return (
    <Page
      title={t("Test sets")}
      actions={
        canBuild && (
          <Button className="primary" icon={Plus} disabled={!testable.data} onClick={() => setAdding(true)}>
            {t("New test set")}
          </Button>
        )
      }
    >
      <Loaded query={workflows}>
        {(all) =>
          slug ? (
            <>
              <div className="filters">
                <Select
                  label={t("Workflow")}
                  value={slug}
                  options={all.map((each): [string, string] => [each.slug, each.name])}
                  onChange={(workflow) => setAddress({ workflow })}
                />
              </div>
              <Loaded query={testable}>{({ sets }) => <SetList slug={slug} sets={sets} />}</Loaded>
            </>
          ) : (
            <Empty icon={FlaskConical} title={t("No workflows yet")} />
          )
        }
      </Loaded>
      {isAdding && (
        <SetDialog
          slug={slug}
          onClose={() => setAdding(false)}
          then={(id) => {
            setAdding(false);
            setAddress({ workflow: slug, set: String(id) });
          }}
        />
      )}
    </Page>
  );
}

const Requirement = ({ set }: { set: Api["SetRow"] }) =>
  set.is_required && <Badge tone="accent">{t("Required to publish")}</Badge>;

function SetList({ slug, sets }: { slug: string; sets: Api["SetRow"][] }) {
  if (!sets.length)
    return (
      <Empty icon={FlaskConical} title={t("No test sets yet")}>
        {t(
          "A test set holds messages with the calls that they should lead to. Run it to see what a change would break.",
        )}
      </Empty>
    );
  return (
    <Table headings={[t("Name"), t("Test cases"), t("Pass mark")]}>
      {sets.map((set) => (
        <tr key={set.id}>
          <td>
            <Link className="whole-row" href={`/tests?workflow=${slug}&set=${set.id}`}>
              {set.name}
            </Link>
          </td>
          <td>{set.size}</td>
          <td>
            {set.pass_mark}% <Requirement set={set} />
          </td>
        </tr>
      ))}
    </Table>
  );
}

function SetPage({ slug, set, testable }: { slug: string; set: Api["SetRow"]; testable: Api["Testable"] }) {
  const [[address, setAddress], { canBuild }] = [useSearchParams(), useRights()];
  const [dialog, setDialog] = useState<"settings" | "run">();
  const view = address.get("view") === "results" ? "results" : "cases";
  const compared = address.get("compare")?.split(",").map(Number).filter(Boolean);
  const workflowName = useWorkflowName();
  const here = { workflow: slug, set: String(set.id) };
  const close = () => setDialog(undefined);

  function compare(ids: number[]) {
    close();
    setAddress({ ...here, view: "results", compare: ids.join(",") }, { replace: view === "results" });
  }

  return (
    <Page
      title={set.name}
      lead={
        <div className="row">
          <Link href={`/tests?workflow=${slug}`}>{t("Test sets of {workflow}", { workflow: workflowName(slug) })}</Link>
          <Requirement set={set} />
        </div>
      }
      actions={
        canBuild && (
          <>
            <Button icon={Settings2} onClick={() => setDialog("settings")}>
              {t("Settings")}
            </Button>
            <Button className="primary" icon={Play} disabled={!set.size} onClick={() => setDialog("run")}>
              {t("Run the set")}
            </Button>
          </>
        )
      }
    >
      <Segments
        label={t("View")}
        value={view}
        options={[
          ["cases", t("Test cases")],
          ["results", t("Results")],
        ]}
        onChange={(to) => setAddress({ ...here, view: to })}
      />
      {view === "cases" ? (
        <Cases setId={set.id} tools={testable.tools} />
      ) : (
        <Results setId={set.id} compared={compared} onCompare={compare} />
      )}
      {dialog === "settings" && <SetDialog slug={slug} set={set} onClose={close} />}
      {dialog === "run" && <RunDialog setId={set.id} releases={testable.releases} then={compare} onClose={close} />}
    </Page>
  );
}
