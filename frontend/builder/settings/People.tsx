import { KeyRound, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { type Phrase, t } from "../../shared/phrases";
import { ROLES } from "../accounts/roles";
import { RemovedPeople } from "../accounts/SingleSignOn";
import { type Api, call, useAction, useGet, useSession } from "../api";
import { ago } from "../format";
import { Button, CopyField, IconButton } from "../ui/Buttons";
import { Dialog, FormDialog } from "../ui/Dialog";
import { Badge, Failure, Loaded, Note } from "../ui/Feedback";
import { Input, LabelledSelect, Select } from "../ui/Field";
import { Table, When } from "../ui/Page";
import { type Slugs, useWorkflowNames, WorkflowChoice } from "./WorkflowChoice";

const RIGHTS: Record<Api["Role"], Phrase> = {
  agent: "From now on they see only the Inbox, where they decide approvals and answer users.",
  viewer: "From now on they can read workflows and runs, and change nothing.",
  builder:
    "From now on they can edit, test and publish workflows, but not manage tools, models, secrets, keys or people.",
  admin: "From now on they can do everything, such as approve calls and manage tools, secrets, keys and people.",
};

export function People() {
  const [isInviting, setInviting] = useState(false);
  const [removing, setRemoving] = useState<Api["PersonRow"]>();
  const [changing, setChanging] = useState<Api["PersonRow"]>();
  const [limiting, setLimiting] = useState<Api["PersonRow"]>();
  const namesOf = useWorkflowNames();
  const { me } = useSession();
  const [link, setLink] = useState("");
  const action = useAction((act: () => Promise<unknown>) => act());
  const waysIn = useSession().ways_in;
  const roles = Object.entries(ROLES);

  return (
    <>
      <div className="row spread">
        <p className="muted">
          {t(
            "Agents work in the Inbox. Viewers read workflows and runs. Builders also edit, test and publish. Admins also manage tools, models, secrets, keys and people.",
          )}
        </p>
        <Button className="primary" icon={Plus} onClick={() => setInviting(true)}>
          {t("Invite")}
        </Button>
      </div>
      <Failure error={action.error} />
      <Loaded query={useGet("/people", {})}>
        {({ people, invitations }) => (
          <Table headings={[t("Email address"), t("Role"), t("Workflows"), t("Last signed in"), ""]}>
            {people.map((person) => (
              <tr key={person.id}>
                <td>
                  {person.email} {person.is_linked && <Badge>{t("Single sign-on")}</Badge>}
                </td>
                <td>
                  <Select
                    className="narrow"
                    disabled={person.is_linked}
                    label={t("Role of {email}", { email: person.email })}
                    value={person.role}
                    options={roles}
                    onChange={(role) => setChanging({ ...person, role: role as Api["Role"] })}
                  />
                </td>
                <td>
                  {person.role === "admin" || person.is_linked ? (
                    <span className="muted">{namesOf(person.slugs)}</span>
                  ) : (
                    <Button
                      className="small"
                      title={t("Workflows of {email}", { email: person.email })}
                      onClick={() => setLimiting(person)}
                    >
                      {namesOf(person.slugs)}
                    </Button>
                  )}
                </td>
                <td>{person.last_login && <When at={person.last_login} />}</td>
                <td className="end">
                  <IconButton
                    icon={KeyRound}
                    label={waysIn.passwords ? t("Make a link for a new password") : t("Make a link that signs in once")}
                    onClick={() =>
                      action.mutate(() =>
                        call("post", "/people/{person_id}/password", { person_id: person.id }).then(setLink),
                      )
                    }
                  />
                  <IconButton icon={Trash2} label={t("Remove")} onClick={() => setRemoving(person)} />
                </td>
              </tr>
            ))}
            {invitations.map(({ id, email, role, slugs, expires_at: expiry }) => (
              <tr key={`link ${id}`} className="muted">
                <td>{email}</td>
                <td>{ROLES[role]}</td>
                <td>{namesOf(slugs)}</td>
                <td>{t("Has a link, which expires {when}", { when: ago(expiry) })}</td>
                <td className="end">
                  <Button
                    className="small"
                    onClick={() =>
                      action.mutate(() => call("delete", "/invitations/{invitation_id}", { invitation_id: id }))
                    }
                  >
                    {t("Withdraw")}
                  </Button>
                </td>
              </tr>
            ))}
          </Table>
        )}
      </Loaded>
      {isInviting && <Invite onLink={setLink} onClose={() => setInviting(false)} />}
      {limiting && (
        <FormDialog
          title={t("Workflows of {email}", { email: limiting.email })}
          verb={t("Save")}
          submit={() =>
            call("put", "/people/{person_id}", {
              person_id: limiting.id,
              body: { role: limiting.role, slugs: limiting.slugs },
            })
          }
          onClose={() => setLimiting(undefined)}
        >
          <WorkflowChoice slugs={limiting.slugs} onChange={(slugs) => setLimiting({ ...limiting, slugs })} />
        </FormDialog>
      )}
      {link && !isInviting && (
        <Dialog title={t("Send them this link")} onClose={() => setLink("")}>
          <div className="stack tight">
            <CopyField label={t("Link")} text={location.origin + link} />
            <small>{t("It works once, for 7 days. Callboard sends no email.")}</small>
          </div>
        </Dialog>
      )}
      {changing && (
        <FormDialog
          title={t("Change the role of {email} to {role}?", { email: changing.email, role: ROLES[changing.role] })}
          verb={t("Change the role")}
          submit={() => call("put", "/people/{person_id}", { person_id: changing.id, body: { role: changing.role } })}
          onClose={() => setChanging(undefined)}
        >
          <p>{t(RIGHTS[changing.role])}</p>
          {changing.role === "admin" && changing.slugs && (
            <Note tone="warn">{t("They will no longer be limited to some workflows.")}</Note>
          )}
          {changing.email === me?.email && (
            <Note tone="warn">{t("This is you. Only another admin can give you your role back.")}</Note>
          )}
        </FormDialog>
      )}
      {removing && (
        <FormDialog
          isDangerous
          title={t("Remove {name}?", { name: removing.email })}
          verb={t("Remove")}
          submit={() => call("delete", "/people/{person_id}", { person_id: removing.id })}
          onClose={() => setRemoving(undefined)}
        >
          <p>{t("They are signed out at once. Their work stays.")}</p>
        </FormDialog>
      )}
      <RemovedPeople />
    </>
  );
}

function Invite({ onLink, onClose }: { onLink: (link: string) => void; onClose: () => void }) {
  const [[role, setRole], [slugs, setSlugs]] = [useState<Api["Role"]>("builder"), useState<Slugs>(null)];
  return (
    <FormDialog
      title={t("Invite")}
      verb={t("Make a link")}
      submit={(entered) =>
        call("post", "/invitations", {
          body: { email: entered("email"), role, slugs: role === "admin" ? null : slugs },
        }).then(onLink)
      }
      onClose={onClose}
    >
      <Input label={t("Email address")} name="email" type="email" required />
      <LabelledSelect
        label={t("Role")}
        value={role}
        options={Object.entries(ROLES)}
        onChange={(value) => setRole(value as Api["Role"])}
      />
      {role !== "admin" && <WorkflowChoice slugs={slugs} onChange={setSlugs} />}
    </FormDialog>
  );
}
