import { History } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { type Api, call, useAction, useGet, useRights } from "../api";
import { Button } from "../ui/Buttons";
import { Dialog, FormDialog } from "../ui/Dialog";
import { Badge, Empty, Failure, Loaded, toast } from "../ui/Feedback";
import { Page, Pager, Section, Table, When } from "../ui/Page";
import { fromServer, t } from "../words";
import { CanaryFigures } from "./CanaryFigures";
import { Changes } from "./Changes";
import { Differences } from "./Differences";
import { TrialFields, trialIn } from "./TrialFields";

export function ReleasesPage({ slug }: { slug: string }) {
  const [page, setPage] = useState(1);
  return (
    <Loaded query={useGet("/workflows/{slug}/releases", { slug, page })}>
      {(releases) => (
        <Page title={t("Releases")} lead={<Link href={`/workflows/${slug}`}>{releases.name}</Link>}>
          <Trial slug={slug} releases={releases} />
          <ReleaseList slug={slug} releases={releases} />
          <Pager page={page} hasMore={releases.page.has_more} onChange={setPage} />
        </Page>
      )}
    </Loaded>
  );
}

interface Props {
  slug: string;
  releases: Api["Releases"];
}

function useRollout(slug: string) {
  const act = useAction(async ([number, what]: [number, "live" | "withdrawal"]) => {
    await call("post", `/workflows/{slug}/releases/{number}/${what}`, { slug, number });
    toast(t(what === "live" ? "Release {number} is live" : "Release {number} is withdrawn", { number }));
  });
  const button = (label: string, number: number, what: "live" | "withdrawal", className = "") => (
    <Button className={className} disabled={act.isPending} onClick={() => act.mutate([number, what])}>
      {label}
    </Button>
  );
  return [button, act.error] as const;
}

function Trial({ slug, releases: { live, candidate: number, trial } }: Props) {
  const [[button, error], [isChanging, setChanging], { canBuild }] = [useRollout(slug), useState(false), useRights()];
  if (!live || !number || !trial) return null;
  const title =
    trial.kind === "canary" ? "Release {number} is a canary for {share}%" : "Release {number} shadows {share}%";
  return (
    <>
      <Section title={t(title, { number, share: trial.share })}>
        {trial.kind === "canary" && <CanaryFigures slug={slug} />}
        <details>
          <summary>{t("Changes")}</summary>
          <Changes slug={slug} release={number} />
        </details>
        <Failure error={error} />
        {canBuild && (
          <div className="row wrap">
            {button(t("Promote"), number, "live", "primary")}
            <Button onClick={() => setChanging(true)}>{t("Change the trial")}</Button>
            {button(t("End the trial"), number, "withdrawal")}
          </div>
        )}
      </Section>
      {trial.kind === "shadow" && <Differences slug={slug} number={number} />}
      {isChanging && (
        <FormDialog
          title={t("Change the trial")}
          verb={t("Save")}
          submit={(entered) =>
            call("post", "/workflows/{slug}/releases/{number}/trial", { slug, number, body: trialIn(entered) ?? trial })
          }
          onClose={() => setChanging(false)}
        >
          <TrialFields trial={trial} />
        </FormDialog>
      )}
    </>
  );
}

function ReleaseList({ slug, releases: { live, candidate, page } }: Props) {
  const [[button, error], [shown, show], { canBuild }] = [useRollout(slug), useState(0), useRights()];
  if (!page.rows.length) {
    return (
      <Empty icon={History} title={t("Nothing is published yet")}>
        {t("Each time that you publish, a release is kept here, to compare and to go back to.")}
      </Empty>
    );
  }
  return (
    <>
      <Failure error={error} />
      <Table headings={[t("Release"), t("Note"), t("When"), ""]}>
        {page.rows.map(({ number, note, by, created_at: at, withdrawn }) => (
          <tr key={number}>
            <td>
              {number}{" "}
              {number === live ? (
                <Badge tone="good">{t("Live")}</Badge>
              ) : number === candidate ? (
                <Badge tone="accent">{t("On trial")}</Badge>
              ) : (
                withdrawn && <Badge>{t("Withdrawn")}</Badge>
              )}
            </td>
            <td>
              {note}
              <small>{fromServer(by)}</small>
            </td>
            <td>
              <When at={at} />
            </td>
            <td>
              <span className="row end">
                {number > 1 && (
                  <Button className="small" onClick={() => show(number)}>
                    {t("Changes")}
                  </Button>
                )}
                {canBuild && number !== live && number !== candidate && (
                  <>
                    {!withdrawn && button(t("Withdraw"), number, "withdrawal", "small")}
                    {button(live && number < live ? t("Roll back to this") : t("Make live"), number, "live", "small")}
                  </>
                )}
              </span>
            </td>
          </tr>
        ))}
      </Table>
      <small>
        {t("A conversation keeps its release unless that is withdrawn. Rolling back withdraws the one that was live.")}
      </small>
      {shown > 0 && (
        <Dialog isWide title={t("From release {from} to {to}", { from: shown - 1, to: shown })} onClose={() => show(0)}>
          <Changes slug={slug} release={shown} since={shown - 1} />
        </Dialog>
      )}
    </>
  );
}
