import { Link } from "wouter";
import { type Phrase, t } from "../../shared/phrases";
import type { Api } from "../api";
import { Dialog } from "../ui/Dialog";
import { Badge, type Tone } from "../ui/Feedback";

const TOPICS: [Api["Remark"]["topic"], Phrase, Tone][] = [
  ["supply", "To supply before publishing", "bad"],
  ["secret", "Keys", "warn"],
  ["changed", "Not as it was in Dify", "plain"],
];

export function DifyReport({ report, onClose }: { report: Api["DifyReport"]; onClose: () => void }) {
  const { slug, name, tools, remarks } = report;
  const isWhole = remarks.every(({ topic }) => topic !== "supply");
  return (
    <Dialog title={t("Imported from Dify")} isWide onClose={onClose}>
      <div className="stack">
        <p>
          {isWhole
            ? t("{name} is saved as a draft, and is ready to test.", { name })
            : t("{name} is saved as a draft. It needs things that the export does not contain.", { name })}
        </p>
        {TOPICS.map(([topic, heading, tone]) => {
          const own = remarks.filter((each) => each.topic === topic);
          return (
            own.length > 0 && (
              <section key={topic} className="stack tight">
                <h3 className="row">
                  {t(heading)} <Badge tone={tone}>{own.length}</Badge>
                </h3>
                <ul className="remarks">
                  {own.map(({ text, nodes }) => (
                    <li key={text}>
                      {nodes.length > 0 && <strong>{nodes.join(" · ")}</strong>}
                      {text}
                    </li>
                  ))}
                </ul>
              </section>
            )
          );
        })}
        {tools.length > 0 && <p className="muted">{t("Its tools: {names}", { names: tools.join(", ") })}</p>}
        <div className="row end dialog-foot">
          <Link className="button primary" href={`/workflows/${slug}`}>
            {t("Open the workflow")}
          </Link>
        </div>
      </div>
    </Dialog>
  );
}
