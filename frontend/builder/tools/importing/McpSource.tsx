import { call } from "../../api";
import { Input } from "../../ui/Field";
import { t } from "../../words";
import type { SourceProps } from "./Picking";
import { Step } from "./Step";

export function McpSource({ onOffers }: SourceProps) {
  async function discover(entered: (name: string) => string) {
    const where = entered("where").trim();
    const address = { [where.includes("://") ? "url" : "server"]: where, token: entered("token").trim() };
    onOffers(await call("post", "/sources/mcp/offers", { body: { address, prefix: entered("prefix") } }));
  }

  return (
    <Step submit={discover}>
      <Input
        label={t("Server")}
        hint={t("Its URL, or the name of a local server that the operator has set up.")}
        name="where"
        required
        placeholder="https://desk.example/mcp"
      />
      <Input
        label={t("Bearer token")}
        hint={t("Stored encrypted, and never shown again.")}
        name="token"
        type="password"
        autoComplete="new-password"
      />
      <Input
        label={t("Prefix for names")}
        hint={t("Optional. It keeps these tools apart from those of another API.")}
        name="prefix"
        maxLength={40}
      />
    </Step>
  );
}
