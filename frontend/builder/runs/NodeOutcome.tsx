import { t } from "../../shared/phrases";
import type { Api } from "../api";
import { pretty } from "../json";
import { Block } from "../ui/Page";

export const NodeOutcome = ({ node: { port, output } }: { node: Api["NodeRow"] }) => (
  <>
    <p className="muted">{port ? t("It left by the port “{port}”.", { port }) : t("It has not finished.")}</p>
    {port && <Block label={t("Output")}>{pretty(output)}</Block>}
  </>
);
