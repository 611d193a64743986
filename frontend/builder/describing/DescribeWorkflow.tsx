import { useState } from "react";
import { useLocation } from "wouter";
import { t } from "../../shared/phrases";
import { pick } from "../../shared/translations";
import { call } from "../api";
import { type Drawing, graphOf } from "../canvas/drawing";
import { Section } from "../ui/Page";
import { useProposing } from "./proposing";
import { RequestForm } from "./RequestForm";
import { Review } from "./Review";

export const focusOnDescribing = (): void => document.querySelector<HTMLElement>(".describing textarea")?.focus();

function create(drawing: Drawing): Promise<string> {
  const name = pick(drawing.settings.name).trim().slice(0, 200) || t("New workflow");
  return call("post", "/workflows", { body: { name, like: graphOf(drawing) } });
}

export function DescribeWorkflow() {
  const [proposing, [request, setRequest], [, navigate]] = [useProposing(), useState(""), useLocation()];
  return (
    <Section title={t("Describe it, and get a draft")}>
      <RequestForm isNew {...{ proposing, request, setRequest }} />
      {proposing.proposed && (
        <Review
          proposed={proposing.proposed}
          accept={create}
          then={(slug) => navigate(`/workflows/${slug}`)}
          onReject={proposing.drop}
        />
      )}
    </Section>
  );
}
