import { keepPreviousData } from "@tanstack/react-query";
import { Plug } from "lucide-react";
import { useState } from "react";
import { t } from "../../shared/phrases";
import { type Api, call, useGet } from "../api";
import { Button } from "../ui/Buttons";
import { FormDialog } from "../ui/Dialog";
import { Badge, Empty, Loaded } from "../ui/Feedback";
import { Pager, Table, useSettled, When } from "../ui/Page";

type Row = Api["ConnectionRow"];

export const ConnectionBadge = ({ connection }: { connection: Api["Connected"] }) =>
  connection.is_expired ? <Badge tone="bad">{t("Expired")}</Badge> : <Badge tone="good">{t("Connected")}</Badge>;

interface DisconnectingProps {
  connection: Api["Connected"];
  isShared: boolean;
  onClose: () => void;
}

export function Disconnecting({ connection: { id, service }, isShared, onClose }: DisconnectingProps) {
  return (
    <FormDialog
      isDangerous
      title={t("Disconnect {service}?", { service })}
      verb={t("Disconnect")}
      submit={() => call("delete", "/connections/{connection_id}", { connection_id: id })}
      onClose={onClose}
    >
      <p>
        {isShared
          ? t("Every tool that uses this account fails at once, in live workflows too, until an admin connects again.")
          : t("The next call that needs this account asks for it again.")}
      </p>
    </FormDialog>
  );
}

function holderOf({ workflow, user_id: user, tester }: Row): string {
  if (workflow) return t("The user {user} of {workflow}", { user, workflow });
  return tester ? t("The tests of {person}", { person: tester }) : t("Everyone");
}

function Rows({ rows }: { rows: Row[] }) {
  const [leaving, setLeaving] = useState<Row>();
  return (
    <>
      <Table headings={[t("Service"), t("Used for"), t("Scopes"), t("Connected"), ""]}>
        {rows.map((row) => (
          <tr key={row.connection.id}>
            <td>
              {row.connection.service} {row.connection.is_expired && <ConnectionBadge connection={row.connection} />}
            </td>
            <td>{holderOf(row)}</td>
            <td className="muted">{row.connection.scopes.join(" ")}</td>
            <td>
              <When at={row.connection.connected_at} />
            </td>
            <td className="end">
              <Button onClick={() => setLeaving(row)}>{t("Disconnect")}</Button>
            </td>
          </tr>
        ))}
      </Table>
      {leaving && (
        <Disconnecting
          connection={leaving.connection}
          isShared={!leaving.workflow && !leaving.tester}
          onClose={() => setLeaving(undefined)}
        />
      )}
    </>
  );
}

export function Connections() {
  const [[page, setPage], [typed, setTyped]] = [useState(1), useState("")];
  const userId = useSettled(typed.trim());
  return (
    <>
      <div className="row spread">
        <p className="muted">{t("The accounts that tools use by OAuth. Their tokens are never shown.")}</p>
        <input
          type="search"
          style={{ maxWidth: 240 }}
          aria-label={t("Find by {path}", { path: "user.id" })}
          placeholder={t("Find by {path}", { path: "user.id" })}
          value={typed}
          onChange={({ target }) => {
            setTyped(target.value);
            setPage(1);
          }}
        />
      </div>
      <Loaded query={useGet("/connections", { user_id: userId, page }, { placeholderData: keepPreviousData })}>
        {({ rows, has_more: hasMore }) => (
          <>
            {rows.length ? (
              <Rows rows={rows} />
            ) : (
              <Empty icon={Plug} title={t("No accounts are connected")}>
                {t("Choose “Connect an account” in an HTTP tool, or as you import an MCP server's tools.")}
              </Empty>
            )}
            <Pager page={page} hasMore={hasMore} onChange={setPage} />
          </>
        )}
      </Loaded>
    </>
  );
}

/** Those that a builder has connected in test chats. */
export function OwnConnections() {
  const rows = useGet("/connections", { own: true }).data?.rows ?? [];
  return rows.length > 0 && <Rows rows={rows} />;
}
