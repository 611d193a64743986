import { Link } from "wouter";
import { t } from "../../shared/phrases";
import type { Reading } from "./wording";

/** The filters that a figure was worked out under. */
export type Scope = Partial<Record<"workflow" | "release" | "tool" | "since", string>>;

export function Value({ reading: { label, value, sample, figure, view }, scope }: { reading: Reading; scope?: Scope }) {
  if (value === null) return <span className="muted">{t("Unknown")}</span>;
  const filters = new URLSearchParams(
    Object.entries({ ...scope, figure: figure ?? "", view: view ?? "" }).filter(([, each]) => each),
  );
  return (
    <>
      {scope && figure ? (
        <Link href={`/runs?${filters}`} aria-label={`${label}: ${value}`}>
          {value}
        </Link>
      ) : (
        value
      )}
      {sample && <small>{sample}</small>}
    </>
  );
}
