import { Link } from "wouter";
import type { Api } from "../api";
import { t } from "../words";

export function Uses({ uses = [] }: { uses?: Api["Use"][] }) {
  if (!uses.length) return <span className="muted">{t("No workflow")}</span>;
  return (
    <span className="row wrap">
      {uses.map(({ slug, name, in_draft: isDrafted }) => (
        <Link key={slug} href={`/workflows/${slug}`}>
          {isDrafted ? name : t("{name} (live release only)", { name })}
        </Link>
      ))}
    </span>
  );
}
