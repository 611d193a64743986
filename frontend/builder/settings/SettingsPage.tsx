import type { ComponentType } from "react";
import { Link } from "wouter";
import { type Phrase, t } from "../../shared/phrases";
import { useRights } from "../api";
import { Page } from "../ui/Page";
import { Account } from "./Account";
import { AuditLog } from "./AuditLog";
import { Connections } from "./Connections";
import { Housekeeping } from "./Housekeeping";
import { Keys } from "./Keys";
import { People } from "./People";
import { Secrets } from "./Secrets";
import { Variables } from "./Variables";

export const SECTIONS: [path: string, title: Phrase, ComponentType][] = [
  ["", "Your account", Account],
  ["people", "People", People],
  ["secrets", "Secrets", Secrets],
  ["variables", "Variables", Variables],
  ["connections", "Connections", Connections],
  ["keys", "API keys", Keys],
  ["housekeeping", "Housekeeping", Housekeeping],
  ["audit", "Audit log", AuditLog],
];

export function SettingsPage({ section = "" }: { section?: string }) {
  const sections = useRights().isAdmin ? SECTIONS : [];
  const Section = sections.find(([path]) => path === section)?.[2] ?? Account;
  return (
    <Page title={t("Settings")}>
      {sections.length > 0 && (
        <nav className="tabs" aria-label={t("Settings")}>
          {sections.map(([path, title]) => (
            <Link key={path} href={`/settings/${path}`} aria-current={path === section ? "page" : undefined}>
              {t(title)}
            </Link>
          ))}
        </nav>
      )}
      <Section />
    </Page>
  );
}
