import { Inbox as InboxIcon } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { type Api, call, useGet } from "../api";
import { textOf } from "../json";
import { Button } from "../ui/Buttons";
import { FormDialog } from "../ui/Dialog";
import { Badge, Empty, Loaded } from "../ui/Feedback";
import { Facts, Page, When } from "../ui/Page";
import { fromServer, type Phrase, t } from "../words";
import { CHOICES } from "./PendingCalls";

const EFFECTS: Record<string, Phrase> = {
  approve: "The call is sent, with exactly these arguments.",
  reject: "The call is not sent, and the user is told so.",
  done: "The run goes on as if the call had succeeded.",
  failed: "The run goes on as if the call had failed, and the user may ask for it again.",
  retry: "If the first call did take effect, only the idempotency key keeps this one from doing so too.",
};

export function Inbox() {
  const [page, setPage] = useState(1);
  // Deciding happens in a dialog, so that a list which moves under the pointer decides nothing.
  const [[entry, decision, phrase] = [], choose] = useState<[Api["Entry"], string, Phrase]>();
  return (
    <Page title={t("Inbox")} lead={t("Calls that wait for an admin, the oldest first.")}>
      <Loaded query={useGet("/inbox", { page }, { refetchInterval: 5000 })}>
        {({ rows, has_more: hasMore }) => (
          <>
            {rows.map((each) => (
              <Waiting key={each.id} entry={each} onChoose={(...choice) => choose([each, ...choice])} />
            ))}
            {!rows.length && (
              <Empty icon={InboxIcon} title={t("Nothing is waiting")}>
                {t("A call comes here when its tool asks for staff's approval, or when a write's outcome is unknown.")}
              </Empty>
            )}
            <div className="row end">
              {page > 1 && <Button onClick={() => setPage(page - 1)}>{t("Older")}</Button>}
              {hasMore && <Button onClick={() => setPage(page + 1)}>{t("Newer")}</Button>}
            </div>
          </>
        )}
      </Loaded>
      {entry && decision && phrase && (
        <FormDialog
          title={entry.title}
          verb={t(phrase)}
          submit={() =>
            call("post", "/runs/{run_id}/decisions", { run_id: entry.run_id, body: { id: entry.id, decision } })
          }
          onClose={() => choose(undefined)}
        >
          <Facts facts={entry.fields} />
          <p className="muted">{EFFECTS[decision] && t(EFFECTS[decision])}</p>
        </FormDialog>
      )}
    </Page>
  );
}

function Waiting({ entry, onChoose }: { entry: Api["Entry"]; onChoose: (decision: string, phrase: Phrase) => void }) {
  const { kind, title, reason, idempotency_key: key, earlier } = entry;
  const evidence = [
    {
      label: t("User"),
      value: Object.entries(entry.user)
        .map(([name, value]) => `${name}: ${textOf(value)}`)
        .join("\n"),
    },
    { label: t("Message"), value: entry.message.slice(0, 1000) },
    { label: t("What happened"), value: fromServer(reason ?? "") },
    { label: "Idempotency-Key", value: key ?? "" },
  ];
  return (
    <article className="sheet padded stack" aria-label={title}>
      <div className="row wrap">
        <h2>{title}</h2>
        <Badge tone={kind === "approval" ? "accent" : "warn"}>
          {kind === "approval" ? t("Needs approval") : t("Outcome unknown")}
        </Badge>
        {entry.is_test && <Badge>{t("Test")}</Badge>}
        <small className="grow">
          {entry.workflow} · {entry.tool} · <When at={entry.since} />
        </small>
        <Link href={`/runs/${entry.run_id}`}>{t("Trace")}</Link>
      </div>
      <div className="two-columns even">
        <Facts facts={entry.fields} />
        <Facts facts={evidence.filter(({ value }) => value)} />
      </div>
      {earlier.length > 0 && (
        <div>
          <h3>{t("This user's latest calls of the tool")}</h3>
          {earlier.map((each, index) => (
            <p key={index} className="muted">
              <Link href={`/runs/${each.run_id}`}>
                <When at={each.at} />
              </Link>{" "}
              <span className="mono">{textOf(each.arguments).slice(0, 300)}</span> {fromServer(each.error ?? "")}
            </p>
          ))}
        </div>
      )}
      <div className="row wrap">
        {CHOICES[kind]
          .filter(([decision]) => entry.choices.includes(decision))
          .map(([decision, phrase]) => (
            <Button key={decision} onClick={() => onChoose(decision, phrase)}>
              {t(phrase)}
            </Button>
          ))}
      </div>
    </article>
  );
}
