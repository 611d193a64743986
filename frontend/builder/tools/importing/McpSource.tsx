import { type ChangeEvent, useState } from "react";
import { t } from "../../../shared/phrases";
import { type Api, call, useGet } from "../../api";
import { WhoseAccount } from "../../forms/WhoseAccount";
import { textOf } from "../../json";
import { Group, Input } from "../../ui/Field";
import { ConnectAccount } from "../ConnectAccount";
import { EarlierImports } from "./EarlierImports";
import type { SourceProps } from "./Picking";
import { Step } from "./Step";

const OF_A_CLIENT = ["issuer", "client_id", "client_secret", "scope", "service_name"];

export function McpSource({ onOffers }: SourceProps) {
  const { data: sources = [] } = useGet("/sources/mcp", {});
  const [earlier, setEarlier] = useState<Api["Source"]>();
  const [typed, setTyped] = useState<Record<string, string>>({});
  const entered = (name: string) => typed[name]?.trim() ?? "";
  const field = (name: string) => ({
    name,
    value: typed[name] ?? "",
    onChange: ({ target }: ChangeEvent<HTMLInputElement>) => setTyped({ ...typed, [name]: target.value }),
  });

  const [where, connect, prefix] = [entered("where"), entered("connect"), typed.prefix ?? ""];
  const signIn = connect ? ["connect", ...OF_A_CLIENT] : ["token"];
  const server = {
    [where.includes("://") || where.includes("{{") ? "url" : "server"]: where,
    ...Object.fromEntries(signIn.map((name) => [name, entered(name)])),
  };

  function startFrom(source: Api["Source"] | undefined) {
    setEarlier(source);
    // The stored token and client secret stay on the server, which uses them while these are left empty.
    const { address = "", prefix = "", credentials = {} } = source ?? {};
    setTyped({ ...credentials, where: address, prefix, token: entered("token"), client_secret: "" });
  }

  async function discover() {
    onOffers(await call("post", "/sources/mcp/offers", { body: { address: server, prefix } }));
  }

  const keptHint = t("It is stored as a secret. Leave it empty to keep what an earlier import stored.");
  const asASecret = { hint: keptHint, type: "password", autoComplete: "new-password" };
  return (
    <Step submit={discover}>
      <EarlierImports sources={sources} chosen={earlier} onChoose={startFrom} />
      <Input
        label={t("Server")}
        hint={t("Its URL, or the name of a local server that the operator has set up.")}
        required
        placeholder="https://desk.example/mcp"
        {...field("where")}
      />
      <Group label={t("Connect an account")} hint={t("By OAuth: somebody signs in at the service, and allows access.")}>
        <WhoseAccount
          label={t("Connect an account")}
          value={connect}
          onChange={(whose) => setTyped({ ...typed, connect: textOf(whose) })}
        />
      </Group>
      {!connect && <Input label={t("Bearer token")} {...asASecret} {...field("token")} />}
      {connect && (
        <details>
          <summary>{t("More settings")}</summary>
          <div className="stack">
            <Input
              label={t("OAuth2 issuer")}
              hint={t("Needed only with a client ID: the provider where that is registered.")}
              {...field("issuer")}
            />
            <Input label={t("OAuth2 client ID")} {...field("client_id")} />
            <Input label={t("OAuth2 client secret")} {...asASecret} {...field("client_secret")} />
            <Input label={t("OAuth2 scope")} hint={t("By default, what the server asks for.")} {...field("scope")} />
            <Input label={t("Name of the service")} maxLength={80} {...field("service_name")} />
          </div>
        </details>
      )}
      {connect && where && <ConnectAccount typed={{ server, prefix, secrets: {} }} />}
      <Input
        label={t("Prefix for names")}
        hint={t("Optional. It keeps these tools apart from those of another API.")}
        maxLength={40}
        {...field("prefix")}
      />
    </Step>
  );
}
