import { useQuery } from "@tanstack/react-query";
import { Link2 } from "lucide-react";
import { useState } from "react";
import { t } from "../../shared/phrases";
import { call, useAction, useGet, useSession } from "../api";
import { Button } from "../ui/Buttons";
import { FormDialog } from "../ui/Dialog";
import { Failure, Loading } from "../ui/Feedback";
import { Table } from "../ui/Page";
import { Doorway } from "./Doorway";
import { askedFor, CALLBACK, goToProvider, useTrip } from "./provider";

export function SignInWithProvider({ name }: { name: string }) {
  const trip = useTrip(() => call("post", "/sso/begin", {}));
  return (
    <>
      <Button className="primary" isBusy={trip.isBusy} onClick={trip.start} autoFocus>
        {name ? t("Sign in with {name}", { name }) : t("Use single sign-on")}
      </Button>
      <Failure error={trip.error} />
    </>
  );
}

async function finish(): Promise<null> {
  const answer = new URLSearchParams(location.search);
  history.replaceState(null, "", CALLBACK); // keeps the code out of the browser's history
  const given = (name: string) => answer.get(name) ?? "";
  const [state, code, iss, error] = [given("state"), given("code"), given("iss"), given("error")];
  // After a reload there is no answer to finish.
  if (answer.size)
    await call("post", "/sso/finish", {
      body: { state, code, iss, error, error_description: given("error_description") },
    });
  location.replace(askedFor());
  return null;
}

export function BackFromProvider() {
  const { me } = useSession();
  const { error } = useQuery({
    queryKey: [CALLBACK],
    queryFn: finish,
    enabled: (query) => !query.state.error,
    retry: false,
    staleTime: "static",
  });
  const again = useTrip(() => (me ? call("post", "/sso/link", {}) : call("post", "/sso/begin", { afresh: true })));
  if (!error) return <Loading />;
  return (
    <Doorway title={me ? t("Your account was not changed") : t("You are not signed in")}>
      <Failure error={again.error ?? error} />
      <div className="row spread">
        {!me?.is_linked && (
          <Button isBusy={again.isBusy} onClick={again.start}>
            {t("Use another account")}
          </Button>
        )}
        <a href={askedFor()}>{t("Go back")}</a>
      </div>
    </Doorway>
  );
}

export function LinkAccount() {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <Button icon={Link2} onClick={() => setAsking(true)}>
        {t("Link your account")}
      </Button>
      {isAsking && (
        <FormDialog
          title={t("Link your account")}
          verb={t("Continue")}
          submit={() => call("post", "/sso/link", {}).then(goToProvider)}
          onClose={() => setAsking(false)}
        >
          <p>
            {t(
              "From then on you use single sign-on, and your groups decide your role. Your password stops working, and your other sessions end.",
            )}
          </p>
        </FormDialog>
      )}
    </>
  );
}

export function RemovedPeople() {
  const { data: removed } = useGet("/sso/removed", {});
  const letIn = useAction((id: number) => call("delete", "/sso/removed/{identity_id}", { identity_id: id }));
  if (!removed?.length) return null;
  return (
    <>
      <Failure error={letIn.error} />
      <Table headings={[t("Removed, and refused at single sign-on"), ""]}>
        {removed.map(({ id, last_email: email }) => (
          <tr key={id}>
            <td>{email}</td>
            <td className="end">
              <Button className="small" onClick={() => letIn.mutate(id)}>
                {t("Let back in")}
              </Button>
            </td>
          </tr>
        ))}
      </Table>
    </>
  );
}
