import { t } from "../../shared/phrases";
import type { Api } from "../api";
import { Note } from "../ui/Feedback";
import { LabelledSelect } from "../ui/Field";
import { Section, Table } from "../ui/Page";
import { columnName, counted } from "./wording";

interface Props {
  preview: Api["SheetPreview"];
}
type Mapping = Api["Mapping"];

const APPROVALS: Record<Api["SheetWrite"]["approval"], string> = {
  always: t("Staff approve each call in the Inbox."),
  sometimes: t("Some calls may wait for staff in the Inbox. The others are sent without asking."),
  never: t("Sent without asking."),
};

export function Columns({ preview, mapping, onChange }: Props & { mapping: Mapping; onChange: (to: Mapping) => void }) {
  const options = preview.columns.map((_, place): [string, string] => [
    String(place),
    [columnName(preview.columns, place), preview.first_cells[place]].filter(Boolean).join(" · "),
  ]);
  const choice = (
    label: string,
    place: number | null | undefined,
    set: (to?: number) => Partial<Mapping>,
    hint?: string,
  ) => (
    <LabelledSelect
      key={label}
      label={label}
      hint={hint}
      value={String(place ?? "")}
      options={[["", t("No column")], ...options]}
      onChange={(to) => onChange({ ...mapping, ...set(to ? Number(to) : undefined) })}
    />
  );
  return (
    <Section title={t("sheet::Columns")}>
      <div className="sheet-fields">
        {choice(t("Message"), mapping.message, (message) => ({ message }))}
        {preview.inputs.map((name) =>
          choice(t("Input: {name}", { name }), mapping.inputs?.[name], (to) => ({
            inputs: { ...mapping.inputs, [name]: to } as Record<string, number>, // JSON leaves out what is undefined
          })),
        )}
        {choice(
          t("sheet::User id"),
          mapping.user_id,
          (to) => ({ user_id: to }),
          t("Optional. The row runs as this user, and is erased with them."),
        )}
      </div>
    </Section>
  );
}

export function RowsPreview({ preview: { sample, problems, unfit, inputs, mapping, is_masked: isMasked } }: Props) {
  const given = inputs.filter((name) => name in (mapping.inputs ?? {}));
  const [hasMessage, hasUser] = [mapping.message, mapping.user_id].map((place) => typeof place === "number");
  if (!hasMessage && !given.length)
    return <Note tone="warn">{t("Choose a column for the message or for an input.")}</Note>;
  return (
    <Section title={t("The first rows, as the workflow gets them")}>
      {sample.length > 0 && (
        <Table
          headings={[t("sheet::Row"), ...(hasMessage ? [t("Message")] : []), ...given, ...(hasUser ? [t("User")] : [])]}
        >
          {sample.map((row) => (
            <tr key={row.number}>
              <td>{row.number}</td>
              {hasMessage && <td className="breaking">{row.message}</td>}
              {given.map((name) => (
                <td key={name} className="breaking">
                  {row.inputs[name]}
                </td>
              ))}
              {hasUser && <td>{row.user_id}</td>}
            </tr>
          ))}
        </Table>
      )}
      {isMasked && <p className="muted">{t("The workflow's mask applies to every column, in the results too.")}</p>}
      {unfit > 0 && (
        <Note tone="warn">
          <strong>{t("Rows that will be skipped: {count}", { count: counted(unfit) })}</strong>
          <ul className="row-problems" tabIndex={0}>
            {problems.map(({ number, problem }) => (
              <li key={number}>{t("Row {number}: {problem}", { number, problem })}</li>
            ))}
            {unfit > problems.length && <li>{t("The results give the reason for each of the others.")}</li>}
          </ul>
        </Note>
      )}
    </Section>
  );
}

export function Writes({ preview: { writes, notifications }, isForReal }: Props & { isForReal: boolean }) {
  if (!isForReal)
    return <p>{t("A rehearsal asks models and makes reads. Writes are only recorded, and nobody is notified.")}</p>;
  return (
    <>
      {writes.length ? (
        <Note tone="warn">
          <strong>{t("Each row may send these writes:")}</strong>
          {writes.map(({ tool, approval, rate_limit: rate }) => (
            <p key={tool}>
              <code>{tool}</code> {APPROVALS[approval]}{" "}
              {rate && t("Calls beyond its rate limit ({rate}) fail.", { rate })}
            </p>
          ))}
        </Note>
      ) : (
        <p>{t("This workflow calls no tool that writes.")}</p>
      )}
      {notifications.length > 0 && (
        <Note tone="warn">
          {t("Each row may also send notifications, through {tools}.", { tools: notifications.join(", ") })}
        </Note>
      )}
    </>
  );
}
