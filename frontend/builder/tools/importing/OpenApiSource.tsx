import { useState } from "react";
import { type Phrase, t } from "../../../shared/phrases";
import { type Api, call } from "../../api";
import { WhoseAccount } from "../../forms/WhoseAccount";
import { Group, Input } from "../../ui/Field";
import { FileChoice } from "../../ui/FileChoice";
import { EarlierImports } from "./EarlierImports";
import type { SourceProps } from "./Picking";
import { Step } from "./Step";

const PARTS: Record<Api["TypedPart"]["part"], Phrase> = {
  key: "API key",
  token: "Bearer token",
  username: "Username",
  password: "Password",
  client_id: "Client ID",
  client_secret: "Client secret",
};

const OF_A_CLIENT: Api["TypedPart"]["part"][] = ["client_id", "client_secret"];

export function OpenApiSource({ onOffers }: SourceProps) {
  const [api, setApi] = useState<Api["ApiDocument"]>();
  return api ? (
    <Settings api={api} onOffers={onOffers} onBack={() => setApi(undefined)} />
  ) : (
    <Choosing onRead={setApi} />
  );
}

function Choosing({ onRead }: { onRead: (api: Api["ApiDocument"]) => void }) {
  const [file, setFile] = useState<File>();
  const [url, setUrl] = useState("");
  return (
    <Step
      canSubmit={Boolean(file || url)}
      submit={() => call("post", "/sources/openapi/document", file ? { body: file } : { url }).then(onRead)}
    >
      <FileChoice
        label={t("OpenAPI file")}
        hint={t("Version 2.0, 3.0 or 3.1, in JSON or YAML. Each operation can become a tool.")}
        accept=".yaml,.yml,.json"
        onChange={setFile}
      />
      <Input
        label={t("Or its URL")}
        type="url"
        placeholder="https://api.example.com/openapi.json"
        disabled={Boolean(file)}
        value={url}
        onChange={(event) => setUrl(event.target.value)}
      />
    </Step>
  );
}

function Settings({ api, onOffers, onBack }: SourceProps & { api: Api["ApiDocument"]; onBack: () => void }) {
  const [earlier, setEarlier] = useState(api.earlier.at(0));
  const [connect, setConnect] = useState(earlier?.connect);
  const schemes = api.schemes.map((scheme) =>
    connect && scheme.can_connect ? { ...scheme, parts: OF_A_CLIENT, token_url: "" } : scheme,
  );

  function startFrom(source: Api["Source"] | undefined) {
    setEarlier(source);
    setConnect(source?.connect);
  }

  async function compare(entered: (name: string) => string) {
    const filled = schemes
      .flatMap(({ name, parts }, index) => parts.map((part) => ({ scheme: name, part, value: entered(part + index) })))
      .filter(({ value }) => value);
    const body = {
      json_text: api.json_text,
      address: api.address,
      // Left as it was, it does not replace the servers that single operations name.
      base_url: entered("base_url") === api.base_url ? "" : entered("base_url"),
      token_url: entered("token_url"),
      audience: entered("audience"),
      connect,
      prefix: entered("prefix"),
      typed: filled,
    };
    const { offers, secret_names: names, source } = await call("post", "/sources/openapi/offers", { body });
    onOffers({
      offers,
      source,
      secrets: Object.fromEntries(names.map((name, index) => [name, filled[index]?.value ?? ""])),
    });
  }

  return (
    <Step submit={compare} onBack={onBack}>
      {api.title && <h3>{api.title}</h3>}
      <EarlierImports sources={api.earlier} chosen={earlier} onChoose={startFrom} />
      <Input
        key={`address ${earlier?.address}`}
        label={t("Base URL")}
        hint={
          earlier && api.base_url && earlier.address !== api.base_url
            ? t("As at the last import. The document names {url}", { url: api.base_url })
            : t("Calls and credentials go here. Check it.")
        }
        name="base_url"
        inputMode="url"
        required
        autoFocus
        defaultValue={earlier?.address ?? api.base_url}
      />
      <Input
        key={`prefix ${earlier?.prefix}`}
        defaultValue={earlier?.prefix}
        label={t("Prefix for names")}
        hint={t("Optional. It keeps these tools apart from those of another API.")}
        name="prefix"
        maxLength={40}
      />
      <div>
        <h3>{t("Credentials")}</h3>
        <small>{t("They are stored as secrets. Leave a field empty to keep what an earlier import stored.")}</small>
      </div>
      {schemes.some((scheme) => scheme.can_connect) && (
        <Group
          label={t("Connect an account")}
          hint={t("By OAuth: somebody signs in at the service, and allows access.")}
        >
          <WhoseAccount
            label={t("Connect an account")}
            value={connect}
            onChange={(whose) => setConnect(whose as typeof connect)}
          />
        </Group>
      )}
      {schemes.map(({ name, parts, token_url: tokenUrl }, index) => (
        <fieldset key={name} className="stack tight">
          <legend className="mono muted">{name}</legend>
          <div className="row">
            {parts.map((part) => (
              <Input
                key={part}
                label={t(PARTS[part])}
                name={part + index}
                type="password"
                autoComplete="new-password"
              />
            ))}
          </div>
          {tokenUrl && <small>{t("Tokens come from {url}", { url: tokenUrl })}</small>}
          {parts.length === 0 && <small>{t("This way of signing in is not supported.")}</small>}
        </fieldset>
      ))}
      {(connect || schemes.some((scheme) => scheme.token_url)) && (
        <div key={JSON.stringify(earlier)} className="columns">
          <Input label={t("Another token URL")} name="token_url" inputMode="url" defaultValue={earlier?.token_url} />
          <Input
            label={t("OAuth2 audience")}
            hint={t("Optional. Auth0 needs it.")}
            name="audience"
            defaultValue={earlier?.audience}
          />
        </div>
      )}
    </Step>
  );
}
