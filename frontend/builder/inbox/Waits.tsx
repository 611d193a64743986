// The approvals, unknown outcomes and questions of a conversation, each with what is needed to decide it.

import { useRef, useState } from "react";
import { Link } from "wouter";
import { t } from "../../shared/phrases";
import { type Api, useRights } from "../api";
import { textOf } from "../json";
import { Answering } from "../runs/Answering";
import { CallOutcome } from "../runs/CallOutcome";
import { type Choice, CHOICES, DecisionDialog } from "../runs/Deciding";
import { FileList } from "../runs/FileList";
import { Button } from "../ui/Buttons";
import { Badge } from "../ui/Feedback";
import { Facts, When } from "../ui/Page";
import { useKeys } from "./keys";
import { Waited } from "./Waited";
import { type Details, KINDS } from "./wording";

type Entry = Api["Entry"];

interface Props {
  details: Details;
  /** The wait that the address names. */
  item?: string;
  isBlocked: boolean;
}

/** The first is drawn last, nearest to the box. In a hand-over it stays folded, so as not to hide new messages. */
export function Waits({ details: { waits, more_waits: more, handover }, item, isBlocked }: Props) {
  const [[choice, choose], { isAgent }] = [useState<Choice>(), useRights()];
  const first = useRef<HTMLDetailsElement>(null);
  useKeys({
    d() {
      if (first.current) first.current.open = true;
      first.current?.querySelector("button")?.focus();
    },
  });
  return (
    <>
      {more > 0 && <p className="inbox-event">{t("{count} more wait in this conversation.", { count: more })}</p>}
      {waits.toReversed().map((entry) => (
        <article key={entry.id} className="sheet attention inbox-wait" aria-label={entry.title}>
          <details
            ref={entry === waits[0] ? first : undefined}
            open={entry.id === item || (entry === waits[0] && !handover)}
          >
            <Head entry={entry} />
            <div className="stack tight">
              {entry.kind !== "question" && <Evidence entry={entry} />}
              <fieldset className="row spread" disabled={isBlocked}>
                <Choices entry={entry} onChoose={choose} />
                {!isAgent && <Link href={`/runs/${entry.run_id}`}>{t("Trace")}</Link>}
              </fieldset>
            </div>
          </details>
        </article>
      ))}
      {choice && <DecisionDialog choice={choice} onClose={() => choose(undefined)} />}
    </>
  );
}

function Head({ entry }: { entry: Entry }) {
  const { name, tone } = KINDS[entry.kind];
  return (
    <summary>
      <strong>{entry.title}</strong> <Badge tone={tone}>{t(name)}</Badge>{" "}
      <small>
        {[entry.tool, entry.trigger].map((each) => each && `${each} · `)}
        <Waited since={entry.since} />
      </small>
    </summary>
  );
}

function Evidence({ entry }: { entry: Entry }) {
  const context = [
    { label: t("Message"), value: entry.message.slice(0, 300) },
    { label: t("What happened"), value: entry.reason ?? "" },
    { label: "Idempotency-Key", value: entry.idempotency_key ?? "" },
  ];
  return (
    <>
      <Facts facts={[...entry.fields, ...context.filter(({ value }) => value)]} />
      <FileList label={t("Files")} files={(entry.files ?? []) as Api["File"][]} />
      {entry.facts.length > 0 && (
        <>
          <h3>{t("Looked up by the server")}</h3>
          <Facts facts={entry.facts} />
        </>
      )}
      {entry.earlier.length > 0 && <h3>{t("This user's latest calls of the tool")}</h3>}
      {entry.earlier.map((each, index) => (
        <p key={index} className="muted">
          <When at={each.at} /> <CallOutcome outcome={each.outcome} byStaff={each.by_staff} />{" "}
          <span className="mono">{textOf(each.arguments).slice(0, 300)}</span> {each.error ?? ""}
        </p>
      ))}
    </>
  );
}

function Choices({ entry, onChoose }: { entry: Entry; onChoose: (choice: Choice) => void }) {
  const { id, run_id: run, title, kind } = entry;
  if (kind === "question")
    return <Answering asked={{ run, id, question: title, choices: entry.options ?? [], form: entry.parameters }} />;
  const about = {
    run,
    id,
    title,
    facts: [...entry.fields, ...entry.facts],
    resultFields: entry.result_fields,
    editable: entry.fields.length ? entry : undefined,
  };
  return (
    <div className="row wrap">
      {CHOICES[kind]
        .filter(([decision]) => entry.choices.includes(decision))
        .map(([decision, verb]) => (
          <Button key={decision} onClick={() => onChoose({ ...about, decision, verb })}>
            {t(verb)}
          </Button>
        ))}
    </div>
  );
}
