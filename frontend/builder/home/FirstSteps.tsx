import { Check, X } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { t } from "../../shared/phrases";
import { type Api, call, useAction, useGet, useRights } from "../api";
import { focusOnDescribing } from "../describing/DescribeWorkflow";
import { Button, IconButton } from "../ui/Buttons";
import { Failure } from "../ui/Feedback";

interface Step {
  isDone: boolean;
  title: string;
  hint: string;
  action: ReactNode;
  isAnothers?: boolean;
}

function stepsOf(state: Api["FirstSteps"], isAdmin: boolean): Step[] {
  const link = (href: string, text: string) => (
    <Link className="button small" href={href}>
      {text}
    </Link>
  );
  const inWorkflow = (panel: string, text: string) =>
    state.workflow && link(`/workflows/${state.workflow}?open=${panel}`, text);
  const byAnAdmin = (href: string, text: string) =>
    isAdmin ? { action: link(href, text) } : { action: <small>{t("An admin does this.")}</small>, isAnothers: true };
  return [
    {
      isDone: state.has_a_model,
      title: t("Connect a model"),
      hint: t("From a provider, or on your own server."),
      ...byAnAdmin("/models", t("Add a model")),
    },
    {
      isDone: state.has_a_tool,
      title: t("Give it a tool"),
      hint: t("Your API, database or MCP server."),
      ...byAnAdmin("/tools", t("Add a tool")),
    },
    {
      isDone: state.has_a_workflow,
      title: t("Make a workflow"),
      hint: t("Describe it, or take a template."),
      action: (
        <Button className="small" onClick={focusOnDescribing}>
          {t("Describe it")}
        </Button>
      ),
    },
    {
      isDone: state.has_tested,
      title: t("Test it"),
      hint: t("Chat with the draft. Each write asks you first."),
      action: inWorkflow("test", t("Open the test chat")),
    },
    {
      isDone: state.has_shared,
      title: t("Share it"),
      hint: t("Publish it as a link, a widget or an API."),
      action: inWorkflow("share", t("See the ways to share")),
    },
  ];
}

/** The steps, unless all of this person's own are done. */
function useSteps() {
  const [{ data: state }, { isAdmin }] = [useGet("/first-steps", {}), useRights()];
  const hide = useAction((isHidden: boolean) => call("put", "/first-steps", { body: { is_hidden: isHidden } }));
  const steps = state ? stepsOf(state, isAdmin) : [];
  return { steps, next: steps.find((step) => !step.isDone && !step.isAnothers), isHidden: state?.is_hidden, hide };
}

export function FirstSteps() {
  const { steps, next, isHidden, hide } = useSteps();
  if (!next || isHidden) return null;
  return (
    <section className="sheet first-steps" aria-label={t("First steps")}>
      <div className="row">
        <h2>{t("First steps")}</h2>
        <small className="grow">
          {t("{done} of {count} done", { done: steps.filter(({ isDone }) => isDone).length, count: steps.length })}
        </small>
        <IconButton icon={X} label={t("Hide the first steps")} onClick={() => hide.mutate(true)} />
      </div>
      <Failure error={hide.error} />
      <ol>
        {steps.map((step, index) => (
          <li key={step.title} data-done={step.isDone} aria-current={step === next ? "step" : undefined}>
            <strong className="row">
              <span className="step-number">
                {step.isDone ? <Check role="img" aria-label={t("Done")} /> : index + 1}
              </span>
              {step.title}
            </strong>
            <small>{step.hint}</small>
            {!step.isDone && step.action}
          </li>
        ))}
      </ol>
    </section>
  );
}

export function ShowFirstSteps() {
  const { next, isHidden, hide } = useSteps();
  return (
    next &&
    isHidden && (
      <p>
        <Button className="link" onClick={() => hide.mutate(false)}>
          {t("Show the first steps")}
        </Button>
      </p>
    )
  );
}
