import { Sparkles } from "lucide-react";
import { useEffect, useState } from "react";
import { Link } from "wouter";
import { t } from "../../shared/phrases";
import { read, write } from "../../shared/storage";
import { useGet, useRights } from "../api";
import { Button } from "../ui/Buttons";
import { Failure, Note, Spinner } from "../ui/Feedback";
import { Select } from "../ui/Field";
import type { Progress, Proposing } from "./proposing";

const LAST_MODEL = "drafting-model";

interface Props {
  isNew: boolean;
  proposing: Proposing;
  request: string;
  setRequest: (request: string) => void;
}

export function RequestForm({ isNew, proposing: { progress, error, ask, drop }, request, setRequest }: Props) {
  const [{ data: writers, error: unlisted }, { isAdmin }] = [useGet("/proposals/models", {}), useRights()];
  const [chosen, choose] = useState(() => read<string>("localStorage", LAST_MODEL));
  const writer = writers?.find(({ name }) => name === chosen) ?? writers?.[0];
  const canAsk = writer && request.trim() && (isNew || !writer.is_local);

  return (
    <form
      className="stack tight describing"
      onSubmit={(event) => {
        event.preventDefault();
        if (canAsk) void ask(request, writer.name);
      }}
    >
      <textarea
        aria-label={isNew ? t("What should it do?") : t("What should change?")}
        placeholder={
          isNew
            ? t("Answer questions about orders, and hand complaints to staff")
            : t("Hand refunds above 100 to staff")
        }
        rows={isNew ? 2 : 3}
        maxLength={4000}
        readOnly={Boolean(progress)}
        value={request}
        onChange={({ target }) => setRequest(target.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          event.currentTarget.form?.requestSubmit();
        }}
      />
      <div className="row wrap end">
        <small className="grow" role="status">
          {progress ? <Waiting {...progress} /> : t("It uses the tools that exist. Nothing changes until you accept.")}
        </small>
        {writers && writer && (
          <Select
            label={t("Written by")}
            title={t("Written by")}
            disabled={Boolean(progress)}
            value={writer.name}
            options={writers.map(({ name }) => name)}
            onChange={(name) => {
              choose(name);
              write("localStorage", LAST_MODEL, name);
            }}
          />
        )}
        <Button type="submit" className="primary" icon={Sparkles} disabled={!canAsk || Boolean(progress)}>
          {isNew ? t("Draft it") : t("Propose")}
        </Button>
        {progress && <Button onClick={drop}>{t("Cancel")}</Button>}
      </div>
      {progress?.problems[0] && <small className="clipped">{progress.problems[0]}</small>}
      <Failure error={error ?? unlisted} />
      {writers && !writer && (
        <Note tone="warn">
          {isAdmin ? <Link href="/models">{t("Add a model first.")}</Link> : t("An admin has to add a model first.")}
        </Note>
      )}
      {writer?.is_local && (request || !isNew) && (
        <Note tone="warn">
          {isNew
            ? t(
                "The small local model only picks tools for one LLM node, and can pick wrongly. Steps, branches and approvals need a larger model.",
              )
            : t("The small local model is not up to changing a workflow. Choose a larger model.")}
        </Note>
      )}
    </form>
  );
}

function Waiting({ began, attempt, attempts = attempt }: Progress) {
  const [now, setNow] = useState(began);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <span className="row">
      <Spinner />
      {attempt > 1
        ? t("Correcting its mistakes: attempt {attempt} of {attempts}…", { attempt, attempts })
        : t("Writing…")}
      <span aria-hidden>{Math.round((now - began) / 1000)} s</span>
    </span>
  );
}
