import { Link } from "wouter";
import type { Api } from "../api";
import { Badge } from "../ui/Feedback";
import { t } from "../words";

export function Uses({ uses = [] }: { uses?: Api["Use"][] }) {
  if (!uses.length) return <span className="muted">{t("No workflow")}</span>;
  return (
    <span className="row wrap">
      {uses.map(({ slug, name, in_draft: isDrafted, is_behind: isBehind }) => (
        <Link key={slug} href={`/workflows/${slug}`}>
          {isDrafted ? name : t("{name} (live release only)", { name })}{" "}
          {isBehind && <Badge tone="warn">{t("Behind")}</Badge>}
        </Link>
      ))}
    </span>
  );
}
