import { type Phrase, t } from "../../shared/phrases";
import { type Api, useGet } from "../api";
import { Badge, Loaded, type Tone } from "../ui/Feedback";

const PARTS: Record<Api["Change"]["part"], Phrase> = {
  settings: "Settings",
  node: "Node",
  edges: "Edges",
  notes: "canvas::Notes",
  trigger: "Trigger",
  tool: "Tool",
  model: "Model",
  workflow: "Workflow",
  variable: "Variable",
  knowledge: "Knowledge base",
  secret: "Secret",
};
const HOW: Record<Api["Change"]["how"], [Phrase, Tone]> = {
  added: ["Added", "good"],
  removed: ["Removed", "bad"],
  changed: ["Changed", "accent"],
};

/** Without `release` it is the draft's, and without `since` it is against the live release. */
export function Changes({ slug, release, since }: { slug: string; release?: number; since?: number }) {
  return (
    <Loaded query={useGet("/workflows/{slug}/changes", { slug, release, since }, { gcTime: 0 })}>
      {(changes) => <ChangeList changes={changes} />}
    </Loaded>
  );
}

export const ChangeList = ({ changes }: { changes: Api["Change"][] }) => (
  <div className="stack tight">
    {changes.map(({ part, name, how, lines }) => (
      <figure key={`${part} ${name}`} className="block diff">
        <figcaption>
          {t(PARTS[part])} <span className="mono">{name}</span> <Badge tone={HOW[how][1]}>{t(HOW[how][0])}</Badge>
        </figcaption>
        <pre tabIndex={0}>
          {lines.map((line, at) =>
            line[0] === "+" ? (
              <ins key={at}>{line}</ins>
            ) : line[0] === "-" ? (
              <del key={at}>{line}</del>
            ) : (
              <span key={at}>{line}</span>
            ),
          )}
          {!lines.length && t("Only an admin can see this change.")}
        </pre>
      </figure>
    ))}
    {!changes.length && <p className="muted">{t("Nothing differs.")}</p>}
  </div>
);
