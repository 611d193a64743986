import { Plus, Upload, Wrench } from "lucide-react";
import { useState } from "react";
import { Link, useSearchParams } from "wouter";
import { t } from "../../shared/phrases";
import { useCatalog, useGet, useRights } from "../api";
import { Button } from "../ui/Buttons";
import { Badge, Empty } from "../ui/Feedback";
import { Page, Table } from "../ui/Page";
import { EffectBadge } from "./EffectBadge";
import { ImportTools } from "./importing/ImportTools";
import { ToolFacts } from "./ToolFacts";
import { Uses } from "./Uses";

export function Tools() {
  const [{ tools, switched_off: off }, { isAdmin, isLimited }, { data: uses }] = [
    useCatalog(),
    useRights(),
    useGet("/tools/uses", {}),
  ];
  const [search, setSearch] = useState("");
  const [isImporting, setImporting] = useState(false);
  const [parameters, setParameters] = useSearchParams();
  const show = (name?: string) => setParameters(name ? { name } : {}, { replace: true });
  const shown = tools.find(({ name }) => name === parameters.get("name"));
  const rows = tools.filter(({ name, description }) =>
    `${name} ${description}`.toLowerCase().includes(search.trim().toLowerCase()),
  );
  const actions = (
    <>
      {tools.length > 0 && (
        <input
          type="search"
          aria-label={t("Search tools")}
          placeholder={t("Search tools")}
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      )}
      {isAdmin && (
        <Button icon={Upload} onClick={() => setImporting(true)}>
          {t("Import")}
        </Button>
      )}
      {isAdmin && (
        <Link className="button primary" href="/tools/edit">
          <Plus />
          {t("New tool")}
        </Link>
      )}
    </>
  );
  return (
    <Page
      title={t("Tools")}
      lead={
        isLimited
          ? t("These are the tools of your workflows. An admin can add another to one of them.")
          : !isAdmin && t("Admins define tools. Any workflow can use them.")
      }
      actions={actions}
    >
      {rows.length ? (
        <Table headings={[t("Name"), t("Effect"), t("Used by")]}>
          {rows.map(({ name, description, effect }) => (
            <tr key={name}>
              <td>
                {isAdmin ? (
                  <Link className="whole-row mono" href={`/tools/edit?${new URLSearchParams({ name })}`}>
                    {name}
                  </Link>
                ) : (
                  <button className="link whole-row mono" onClick={() => show(name)}>
                    {name}
                  </button>
                )}
                <small>{description.split("\n")[0]}</small>
              </td>
              <td>
                <EffectBadge effect={effect} /> {off.includes(name) && <Badge tone="bad">{t("Switched off")}</Badge>}
              </td>
              <td>{uses && <Uses uses={Object.hasOwn(uses, name) ? uses[name] : []} />}</td>
            </tr>
          ))}
        </Table>
      ) : (
        <Empty icon={Wrench} title={search ? t("Nothing matches.") : t("There are no tools yet.")}>
          {t(
            "A tool lets a model look something up or act, through one of your APIs. A cURL command is enough to make one.",
          )}
        </Empty>
      )}
      {shown && <ToolFacts tool={shown} onClose={() => show(undefined)} />}
      {isImporting && <ImportTools onClose={() => setImporting(false)} />}
    </Page>
  );
}
