// Connects the account that a tool, or an MCP server that is being imported, signs in with by OAuth.

import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { Plug } from "lucide-react";
import { useState } from "react";
import { t } from "../../shared/phrases";
import { type Api, call } from "../api";
import { fieldsOf, parseJson, textOf } from "../json";
import { ConnectionBadge, Disconnecting } from "../settings/Connections";
import { Button, CopyField } from "../ui/Buttons";
import { Badge, Failure } from "../ui/Feedback";
import { Group } from "../ui/Field";
import { useSettled, When } from "../ui/Page";

const LOOK_MS = 1500;

/** The tab is opened before the ticket is asked for, as a browser allows that only straight after a press. */
async function consentInANewTab(body: Api["TypedService"]): Promise<void> {
  const tab = open();
  if (!tab) throw new Error(t("The browser blocked the new tab. Allow pop-ups for this site."));
  try {
    const { ticket } = await call("post", "/connections/ticket", { body });
    const page = tab.document;
    const form = Object.assign(page.createElement("form"), { method: "post", action: `${origin}/oauth/begin` });
    form.append(Object.assign(page.createElement("input"), { type: "hidden", name: "ticket", value: ticket }));
    tab.opener = null; // or the provider's page could send the builder elsewhere
    page.body.appendChild(form).submit();
  } catch (error) {
    tab.close();
    throw error;
  }
}

/** The redirect URI is needed to register a client, and so before the server would accept the settings. */
function providerIn({ token_url, issuer }: Record<string, unknown>): string {
  const address = textOf(token_url || issuer);
  return URL.canParse(address) ? new URL(address).hostname : "";
}

export function ConnectAccount({ typed }: { typed: Api["TypedService"] }) {
  const config = typed.tool ? fieldsOf(typed.tool.config) : fieldsOf(typed.server);
  const isShared = config.connect === "shared";
  const settled = useSettled(JSON.stringify(typed));
  const [isLeaving, setLeaving] = useState(false);
  const [before, setBefore] = useState<string>(); // when it was last connected, as Connect was pressed
  const { data: standing, error } = useQuery({
    queryKey: ["/connections/look", settled],
    queryFn: () => call("post", "/connections/look", { body: parseJson(settled) as Api["TypedService"] }),
    placeholderData: keepPreviousData,
    gcTime: 0,
    refetchInterval: ({ state }) => (state.data?.connected?.connected_at ?? "") === before && LOOK_MS,
  });
  const connected = error ? undefined : standing?.connected;
  const begin = useMutation({
    mutationFn: () => consentInANewTab(typed),
    onSuccess: () => setBefore(connected?.connected_at ?? ""),
  });
  const provider = (!error && standing?.provider) || providerIn(config);
  const missing = error ? [] : (standing?.missing_scopes ?? []);

  return (
    <div className="stack">
      <p className="muted">
        {isShared
          ? t("Every user's calls are made with the account that you connect here.")
          : t(
              "Each user is asked in the chat to connect their own. The account that you connect here is only for you.",
            )}
      </p>
      {provider && (
        <Group label={t("Redirect URI")} hint={t("Register it for this client at the provider.")}>
          <CopyField label={t("Redirect URI")} text={`${origin}/oauth/${provider}/callback`} />
        </Group>
      )}
      <div className="row wrap">
        <Button
          icon={Plug}
          disabled={!standing || Boolean(error)}
          isBusy={begin.isPending}
          onClick={() => begin.mutate()}
        >
          {connected ? t("Connect again") : t("Connect")}
        </Button>
        {connected && typed.tool && <Button onClick={() => setLeaving(true)}>{t("Disconnect")}</Button>}
        <span className="row" role="status">
          {connected ? <ConnectionBadge connection={connected} /> : <Badge>{t("Not connected")}</Badge>}
          {connected && (
            <small>
              <When at={connected.connected_at} />
            </small>
          )}
        </span>
      </div>
      {missing.length > 0 && <small>{t("Connect again to allow {scopes}.", { scopes: missing.join(", ") })}</small>}
      {error && <small>{error.message}</small>}
      <Failure error={begin.error} />
      {isLeaving && connected && (
        <Disconnecting connection={connected} isShared={isShared} onClose={() => setLeaving(false)} />
      )}
    </div>
  );
}
