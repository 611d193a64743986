import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { t } from "../../shared/phrases";
import { ago, moment } from "../format";
import { Button } from "./Buttons";
import { Title } from "./Title";

interface Props {
  title: string;
  lead?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, lead, actions, children }: Props) {
  return (
    <main className="page">
      <Title>{title}</Title>
      <div className="page-head">
        <div>
          <h1>{title}</h1>
          {lead && <div className="muted">{lead}</div>}
        </div>
        <div className="row">{actions}</div>
      </div>
      {children}
    </main>
  );
}

/** A blank heading is for a column of buttons. On a phone each row is a card, and pages.css labels its cells. */
export function Table({ headings, children }: { headings: string[]; children: ReactNode }) {
  const labels = headings.map((text, index) => [`--heading-${index + 1}`, text ? JSON.stringify(text) : "none"]);
  return (
    <div className="sheet" style={Object.fromEntries(labels)}>
      <table>
        <thead>
          <tr>
            {headings.map((text) => (
              <th key={text}>{text || <span className="unseen">{t("Actions")}</span>}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

export function Pager({
  page,
  hasMore,
  onChange,
}: {
  page: number;
  hasMore: boolean;
  onChange: (page: number) => void;
}) {
  return (
    (page > 1 || hasMore) && (
      <div className="row end">
        <Button data-repeats icon={ChevronLeft} disabled={page <= 1} onClick={() => onChange(page - 1)}>
          {t("Newer")}
        </Button>
        <Button data-repeats disabled={!hasMore} onClick={() => onChange(page + 1)}>
          {t("Older")}
          <ChevronRight />
        </Button>
      </div>
    )
  );
}

export const When = ({ at }: { at: string }) => (
  <time dateTime={at} title={moment(at)}>
    {ago(at)}
  </time>
);

export function Block({ label, children }: { label: string; children: string }) {
  return (
    <figure className="block">
      <figcaption>{label}</figcaption>
      <pre tabIndex={0}>{children}</pre>
    </figure>
  );
}

export const Section = ({ title, children }: { title: string; children: ReactNode }) => (
  <section className="sheet padded stack">
    <h2>{title}</h2>
    {children}
  </section>
);

export const Facts = ({ facts }: { facts: { label: string; value: string }[] }) => (
  <dl className="facts">
    {facts.map(({ label, value }, index) => (
      <div key={index}>
        <dt>{label}</dt>
        <dd>{value}</dd>
      </div>
    ))}
  </dl>
);

/** The value, once it has stopped changing for a moment. */
export function useSettled<T>(value: T, milliseconds = 300): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}
