import { BookOpen, Plus } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { t } from "../../shared/phrases";
import { useRights } from "../api";
import { Button } from "../ui/Buttons";
import { Badge, Empty, Loaded } from "../ui/Feedback";
import { Page, Table } from "../ui/Page";
import { BaseDialog } from "./BaseDialog";
import { addressOf, type Base, counted, isBusy, searchedBy, useKnowledge } from "./bases";

export function Bases() {
  const [[isCreating, setCreating], { canBuild, isLimited }] = [useState(false), useRights()];
  const knowledge = useKnowledge();
  return (
    <Page
      title={t("Knowledge")}
      lead={isLimited && t("These are the bases that your workflows search. An admin can add another.")}
      actions={
        canBuild &&
        !isLimited && (
          <Button className="primary" icon={Plus} disabled={!knowledge.data} onClick={() => setCreating(true)}>
            {t("New knowledge base")}
          </Button>
        )
      }
    >
      <Loaded query={knowledge}>
        {({ bases, has_local_model }) => (
          <>
            {bases.length ? (
              <Table headings={[t("Name"), t("Documents"), t("Searched by"), t("Status")]}>
                {bases.map((base) => (
                  <tr key={base.name}>
                    <td>
                      <Link className="whole-row" href={addressOf(base.name)}>
                        {base.name}
                      </Link>
                    </td>
                    <td>{counted(base.documents)}</td>
                    <td>{searchedBy(base, has_local_model)}</td>
                    <td>
                      <Status base={base} />
                    </td>
                  </tr>
                ))}
              </Table>
            ) : (
              <Empty icon={BookOpen} title={t("There are no knowledge bases yet.")}>
                {t("A knowledge base holds the files and web pages that an assistant searches and cites.")}
              </Empty>
            )}
            {isCreating && <BaseDialog hasLocalModel={has_local_model} onClose={() => setCreating(false)} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Status({ base }: { base: Base }) {
  if (base.error) return <Badge tone="bad">{t("The model failed")}</Badge>;
  if (isBusy(base)) return <Badge tone="accent">{t("Indexing")}</Badge>;
  if (base.failed) return <Badge tone="warn">{t("{count} failed", { count: counted(base.failed) })}</Badge>;
  return base.documents ? <Badge tone="good">{t("Ready")}</Badge> : <Badge>{t("Empty")}</Badge>;
}
