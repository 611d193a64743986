import { keepPreviousData } from "@tanstack/react-query";
import { ScrollText } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { type Phrase, t } from "../../shared/phrases";
import { actorName } from "../actors";
import { type Api, useGet } from "../api";
import { moment } from "../format";
import { textOf } from "../json";
import { Empty, Loaded } from "../ui/Feedback";
import { Pager, Table, useSettled } from "../ui/Page";

const ACTIONS: Record<Api["AuditRow"]["action"], Phrase> = {
  "workflow.created": "Created a workflow",
  "workflow.edited": "Edited a draft",
  "workflow.imported": "Imported a workflow",
  "workflow.published": "Published a workflow",
  "workflow.unpublished": "Unpublished a workflow",
  "workflow.deleted": "Deleted a workflow",
  "release.tried": "Put a release on trial",
  "release.made_live": "Made a release live",
  "release.withdrawn": "Withdrew a release",
  "trigger.paused": "Paused a trigger",
  "trigger.resumed": "Resumed a trigger",
  "trigger.run": "Ran a schedule by hand",
  "tool.switched_off": "Switched a tool off",
  "tool.switched_on": "Switched a tool on",
  "run.reviewed": "Reviewed a run",
  "test_set.changed": "Changed a test set",
  "test_set.deleted": "Deleted a test set",
  "tool.saved": "Saved a tool",
  "tool.tried": "Sent a write to try a tool",
  "tool.renamed": "Renamed a tool",
  "tool.deleted": "Deleted a tool",
  "model.saved": "Saved a model",
  "model.renamed": "Renamed a model",
  "model.deleted": "Deleted a model",
  "knowledge.saved": "Saved a knowledge base",
  "knowledge.deleted": "Deleted a knowledge base",
  "web_source.saved": "Saved a web address of a knowledge base",
  "web_source.deleted": "Removed a web address from a knowledge base",
  "document.saved": "Saved a document",
  "document.limited": "Changed who may see a document",
  "document.deleted": "Deleted a document",
  "variable.set": "Set a variable",
  "variable.deleted": "Deleted a variable",
  "secret.set": "Set a secret",
  "secret.allowed": "Allowed an address for a secret",
  "secret.deleted": "Deleted a secret",
  "secret.rotated": "Rotated the encryption key",
  "connection.made": "Connected an account",
  "connection.ended": "Disconnected an account",
  "backup.restored": "Restored a backup",
  "run.resumed": "Resumed a run",
  "conversation.taken_over": "Took over a conversation",
  "conversation.handed_back": "Handed a conversation back",
  "wait.ended": "Ended a wait early",
  "retention.set": "Set the days of retention",
  "runs.exported": "Exported runs",
  "sheet.started": "Started a spreadsheet",
  "sheet.paused": "Paused a spreadsheet",
  "sheet.resumed": "Resumed a spreadsheet",
  "sheet.cancelled": "Cancelled a spreadsheet",
  "sheet.retried": "Retried a spreadsheet's failed rows",
  "sheet.exported": "Downloaded a spreadsheet's results",
  "sheet.deleted": "Deleted a spreadsheet",
  "user.exported": "Exported a user's data",
  "user.erased": "Erased a user's data",
  "key.created": "Created a key",
  "key.revoked": "Revoked a key",
  "person.invited": "Invited a person",
  "person.uninvited": "Withdrew a link",
  "person.joined": "Joined",
  "person.changed": "Changed a person's access",
  "person.removed": "Removed a person",
  "person.let_back_in": "Let a removed person back in",
  "person.linked": "Linked an account for single sign-on",
  "person.renamed": "Changed an email address",
  "person.signed_in": "Signed in by single sign-on",
  "person.refused": "Refused a sign-in",
  "person.used_a_link": "Signed in by a one-time link",
  "password.offered": "Made a link for a new password",
  "password.changed": "Changed a password",
  "call.decided": "Decided on a call",
  "question.answered": "Answered a run's question",
  "claim.taken_over": "Took over a colleague's claim",
  "mark.lifted": "Lifted a mark",
  "notification.sent_again": "Sent a notification again",
};

const DETAILS: Record<string, Phrase> = {
  to: "to {value}",
  release: "release {value}",
  version: "version {value}",
  conversations: "conversations: {value}",
  share: "share: {value}%",
  origin: "origin: {value}",
  arguments: "arguments: {value}",
  account: "account: {value}",
  groups: "groups: {value}",
  trigger: "trigger: {value}",
  workflows: "only these workflows: {value}",
  as_run: "as the run {value}",
  added: "cases added: {value}",
  edited: "cases edited: {value}",
  deleted: "cases deleted: {value}",
  pass_mark: "pass mark: {value}%",
  value: "value: {value}",
  before: "before: {value}",
  conversation: "conversation: {value}",
  owner: "claimed by {value}",
  mark: "mark: {value}",
  sheet: "spreadsheet: {value}",
  rows: "rows: {value}",
};

/** Details that take one of a few values. */
const VALUES: Record<string, Record<string, Phrase>> = {
  decision: {
    approve: "decision: approve",
    reject: "decision: reject",
    done: "decision: done",
    failed: "decision: failed",
    retry: "decision: retry",
  },
  reason: {
    no_group: "in no mapped group",
    removed: "removed earlier",
    no_email: "no email address",
    email_in_use: "the email address is in use",
    linked: "already linked",
    only_admin: "the only admin would lose the role",
  },
  required: { true: "required to publish", false: "not required to publish" },
  mode: { draft: "rehearsed on the draft", shadow: "rehearsed on the live release", live: "run for real" },
  kind: { canary: "kind: canary", shadow: "kind: shadow" },
  role: { admin: "role: admin", agent: "role: agent", builder: "role: builder", viewer: "role: viewer" },
};

function detail([name, given]: [string, unknown]): string {
  const value = textOf(given);
  const phrase = VALUES[name]?.[value] ?? DETAILS[name];
  return phrase ? t(phrase, { value }) : `${name}: ${value}`;
}

export function AuditLog() {
  const [{ search, page }, setQuery] = useState({ search: "", page: 1 });
  const entries = useGet("/audit", { search: useSettled(search), page }, { placeholderData: keepPreviousData });
  return (
    <>
      <div className="filters">
        <input
          type="search"
          aria-label={t("Search")}
          placeholder={t("A person or a name")}
          value={search}
          onChange={(event) => setQuery({ search: event.target.value, page: 1 })}
        />
      </div>
      <Loaded query={entries}>
        {({ rows, has_more: hasMore }) =>
          rows.length ? (
            <>
              <Table headings={[t("When"), t("Who"), t("What"), t("Details")]}>
                {rows.map(({ id, at, actor, action, subject, details: { run, ...details } }) => (
                  <tr key={id}>
                    <td>
                      <time dateTime={at}>{moment(at)}</time>
                    </td>
                    <td>{actorName(actor)}</td>
                    <td>
                      {t(ACTIONS[action])}
                      <small className="mono">{subject}</small>
                    </td>
                    <td>
                      {Object.entries(details).map(detail).join(", ")}{" "}
                      {Boolean(run) && <Link href={`/runs/${textOf(run)}`}>{t("Trace")}</Link>}
                    </td>
                  </tr>
                ))}
              </Table>
              <Pager page={page} hasMore={hasMore} onChange={(to) => setQuery({ search, page: to })} />
            </>
          ) : (
            <Empty icon={ScrollText} title={t("Nothing matches.")}>
              {t("Every change and every approval is listed here, with who made it.")}
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
