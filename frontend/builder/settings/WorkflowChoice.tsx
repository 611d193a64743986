import { useState } from "react";
import { t } from "../../shared/phrases";
import { useGet } from "../api";
import { Loaded, Note } from "../ui/Feedback";
import { Checkbox, LabelledSelect } from "../ui/Field";

/** The only workflows that a person reaches, or null for all of them. */
export type Slugs = string[] | null;

const MAX_NAMED = 3;
const MAX_WITHOUT_SEARCH = 8;

export function useWorkflowNames(): (slugs: Slugs) => string {
  const { data: workflows = [] } = useGet("/workflows", {});
  const names = new Map(workflows.map(({ slug, name }) => [slug, name]));
  return (slugs) => {
    if (!slugs) return t("All workflows");
    const named = slugs.slice(0, MAX_NAMED).map((slug) => names.get(slug) ?? slug);
    return (named.join(", ") || t("No workflows")) + (slugs.length > MAX_NAMED ? ` +${slugs.length - MAX_NAMED}` : "");
  };
}

export function WorkflowChoice({ slugs, onChange }: { slugs: Slugs; onChange: (slugs: Slugs) => void }) {
  const [words, setWords] = useState("");
  // The ticks outlast a look at "All workflows". The first ones are listed first, and do not move as they are changed.
  const [[first], [ticked, setTicked]] = [useState(slugs ?? []), useState(slugs ?? [])];
  const query = useGet("/workflows", {});
  const tick = (slug: string, isOn: boolean) => {
    const next = isOn ? [...ticked, slug] : ticked.filter((each) => each !== slug);
    setTicked(next);
    onChange(next);
  };
  return (
    <>
      <LabelledSelect
        label={t("Workflows")}
        value={slugs ? "some" : "all"}
        options={[
          ["all", t("All workflows")],
          ["some", t("Only the chosen ones")],
        ]}
        hint={
          slugs
            ? t("They find no trace of the others, and have only the tools and knowledge bases that these use.")
            : t("That includes those made later.")
        }
        onChange={(value) => onChange(value === "all" ? null : ticked)}
      />
      {slugs && (
        <Loaded query={query}>
          {(workflows) => (
            <div className="stack tight">
              {workflows.length > MAX_WITHOUT_SEARCH && (
                <input
                  type="search"
                  aria-label={t("Find a workflow")}
                  placeholder={t("Find a workflow")}
                  onChange={({ target }) => setWords(target.value.trim().toLowerCase())}
                  onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
                />
              )}
              <div className="stack tight" style={{ maxHeight: "35vh", overflowY: "auto" }}>
                {workflows
                  .filter(({ slug, name }) => `${name} ${slug}`.toLowerCase().includes(words))
                  .sort((a, b) => +first.includes(b.slug) - +first.includes(a.slug) || a.name.localeCompare(b.name))
                  .map(({ slug, name }) => (
                    <Checkbox
                      key={slug}
                      label={name === slug ? name : `${name} (${slug})`}
                      checked={slugs.includes(slug)}
                      onChange={({ target }) => tick(slug, target.checked)}
                    />
                  ))}
              </div>
              {!slugs.length && <Note tone="warn">{t("With none ticked, they see no workflow at all.")}</Note>}
            </div>
          )}
        </Loaded>
      )}
    </>
  );
}
