import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useSearchParams } from "wouter";
import { t } from "../../shared/phrases";
import { type Api, useRights } from "../api";
import { type Fields, textOf } from "../json";
import { CallOutcome } from "../runs/CallOutcome";
import { FileList } from "../runs/FileList";
import { IconButton } from "../ui/Buttons";
import { Facts, When } from "../ui/Page";
import { addressOf, type Details } from "./wording";

const LONGEST_VALUE = 500;

const Part = ({ title, children }: { title: string; children: ReactNode }) => (
  <div className="stack tight">
    <h3>{title}</h3>
    {children}
  </div>
);

function Values({ title, values }: { title: string; values: Fields }) {
  const facts = Object.entries(values).map(([label, each]) => ({ label, value: textOf(each).slice(0, LONGEST_VALUE) }));
  return (
    facts.length > 0 && (
      <Part title={title}>
        <Facts facts={facts} />
      </Part>
    )
  );
}

interface Props {
  details: Details;
  /** On a wide screen it is always open. */
  isOpen: boolean;
  onClose: () => void;
}

export function UserPanel({ details: { id, user, files, handover }, isOpen, onClose }: Props) {
  const [[address], { isAgent }] = [useSearchParams(), useRights()];
  return (
    <section className="inbox-user" aria-label={t("About the user")} data-open={isOpen}>
      <div className="inbox-head">
        <h2 className="grow">{t("About the user")}</h2>
        <span className="details-switch">
          <IconButton icon={X} label={t("Close")} onClick={onClose} />
        </span>
      </div>
      <div className="stack" tabIndex={0} role="group" aria-label={t("Details")}>
        {handover?.reason && (
          <Part title={t("Why it was handed over")}>
            <p>{handover.reason}</p>
          </Part>
        )}
        <Values title={t("User")} values={user.fields} />
        <Values title={t("Inputs")} values={user.inputs} />
        <Values title={t("Remembered about this user")} values={user.remembered} />
        <Part title={t("Latest writes")}>
          {user.writes.map((each) => (
            <div key={each.id}>
              <p>{each.title}</p>
              <small className="mono clipped" title={each.arguments}>
                {each.arguments}
              </small>
              <small className="row wrap">
                <CallOutcome outcome={each.outcome} byStaff={each.by_staff} />
                {each.conversation_id === id ? (
                  <When at={each.at} />
                ) : (
                  <Link href={`/inbox/${each.conversation_id}`}>
                    <When at={each.at} />
                  </Link>
                )}
              </small>
            </div>
          ))}
          {!user.writes.length && <small>{t("None lately, in this workflow.")}</small>}
        </Part>
        {files.length > 0 && (
          <Part title={t("Files")}>
            <FileList files={files as Api["File"][]} />
          </Part>
        )}
        {user.conversations.length > 0 && (
          <Part title={t("Other conversations")}>
            {user.conversations.map((each) => (
              <div key={each.id}>
                <Link className="clipped" href={addressOf(each, address)}>
                  {each.excerpt || t("(no message)")}
                </Link>
                <small>
                  <When at={each.at} />
                </small>
              </div>
            ))}
          </Part>
        )}
        {!isAgent && <Link href={`/runs?conversation=${id}`}>{t("This conversation's runs")}</Link>}
      </div>
    </section>
  );
}
