/** @jsxImportSource preact */
// The card that asks a user to connect their account at another service, and the list of those that they have connected.

import { useEffect, useState } from "preact/hooks";
import { t } from "../shared/phrases";
import type { ChatClient } from "./client";
import "./connections.css";
import { Icon } from "./Icon";
import type { Connect, Run } from "./transcript";

const STATES = {
  open: t("Needs your account"),
  connected: t("Connected"),
  rejected: t("Not connected"),
  dropped: t("Not connected"),
};
const FAILED = t("That did not work. Please reload the page and try again.");

async function ask<Answer>(client: ChatClient, method: string, path: string): Promise<Answer> {
  const base = client.address.startsWith("draft/") ? "builder" : client.address;
  const response = await fetch(`/${base}/${path}`, { method, headers: client.headers() });
  if (response.status === 401) client.update({ connection: "signedOut" }); // the host then brings a fresh identity
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

/** A double click would open two tabs. */
const onlyOnce = (click: MouseEvent) => void (click.detail > 1 && click.preventDefault());

export interface ConnectProps {
  asked: Connect;
  run: Run;
  client: ChatClient;
  isConnected: boolean;
}

/** The ticket is fetched beforehand, so that the press itself opens the tab, which no pop-up blocker then stops. */
export function ConnectCard({ asked: { id, service, state }, run, client, isConnected }: ConnectProps) {
  const [ticket, setTicket] = useState<string | null>(); // null if it cannot be had
  const [isBegun, setBegun] = useState(false);
  const isOpen = state === "open";
  useEffect(() => {
    if (isOpen && isConnected)
      ask<{ ticket: string }>(client, "POST", `runs/${run.id}/tickets/${id}`).then(
        (given) => setTicket(given.ticket),
        () => setTicket(null),
      );
  }, [client, run.id, id, isOpen, isConnected]);

  const title = t("Connect {service}", { service });
  return (
    <div class={`card approval connect ${state}`} role="group" aria-label={title}>
      <p class="state">
        <Icon name={isOpen ? "shield" : state === "connected" ? "check" : "dash"} />
        {STATES[state]}
      </p>
      <h2>{isOpen ? title : service}</h2>
      {isOpen && (
        // A post and not a link, as a link could be passed on to someone else.
        <form method="post" action="/oauth/begin" target="_blank" onSubmit={() => setBegun(true)}>
          <input type="hidden" name="ticket" value={ticket ?? ""} />
          <p role="status">
            {ticket === null
              ? FAILED
              : isBegun
                ? t("Finish in the other tab. This chat then goes on by itself.")
                : t("You sign in there, in a new tab. This assistant never sees your password.")}
          </p>
          <div class="choices">
            <button class="primary" disabled={!ticket || !isConnected} onClick={onlyOnce}>
              {t("Connect")}
            </button>
            <button type="button" disabled={!isConnected} onClick={() => client.decide(run, id, "reject")}>
              {t("Not now")}
            </button>
          </div>
        </form>
      )}
    </div>
  );
}

interface Account {
  id: string;
  service: string;
}

export function Accounts({ client }: { client: ChatClient }) {
  const [accounts, setAccounts] = useState<Account[]>([]);
  const [hasFailed, setFailed] = useState(false);
  useEffect(() => void ask<Account[]>(client, "GET", "connections").then(setAccounts, () => undefined), [client]);

  function disconnect(account: Account) {
    setFailed(false);
    setAccounts((shown) => shown.filter((each) => each !== account));
    ask(client, "DELETE", `connections/${account.id}`).catch(() => {
      setFailed(true);
      setAccounts((shown) => [account, ...shown]);
    });
  }

  if (!accounts.length) return null;
  return (
    <section class="accounts" aria-label={t("Connected accounts")}>
      <h2>{t("Connected accounts")}</h2>
      {accounts.map((account) => (
        <div key={account.id} role="group" aria-label={account.service}>
          <span>{account.service}</span>
          <button onClick={() => disconnect(account)}>{t("Disconnect")}</button>
        </div>
      ))}
      {hasFailed && <p role="alert">{FAILED}</p>}
    </section>
  );
}
