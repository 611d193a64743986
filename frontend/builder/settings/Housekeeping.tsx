import { Download, Search, Trash2 } from "lucide-react";
import { useState } from "react";
import { t } from "../../shared/phrases";
import { type Api, call, useAction, useGet } from "../api";
import { saveFile } from "../files";
import { pretty } from "../json";
import { Button } from "../ui/Buttons";
import { FormDialog } from "../ui/Dialog";
import { Failure, Loaded, toast } from "../ui/Feedback";
import { Input, LabelledSelect } from "../ui/Field";
import { Facts, Section } from "../ui/Page";

export const Housekeeping = () => (
  <div className="two-columns even">
    <Section title={t("Retention")}>
      <Loaded query={useGet("/retention", {})}>{({ days }) => <Retention days={days} />}</Loaded>
    </Section>
    <Section title={t("One user's data")}>
      <UserData />
    </Section>
  </div>
);

function Retention({ days }: Api["RetentionChoice"]) {
  const [isChanging, setChanging] = useState(false);
  const save = (typed: string) => call("put", "/retention", { body: { days: typed ? Number(typed) : null } });
  return (
    <>
      <p>
        {days === null
          ? t("Conversations are kept until you erase them.")
          : t("A conversation is deleted {days} days after its last run.", { days })}
      </p>
      <div className="row">
        <Button onClick={() => setChanging(true)}>{t("Change retention")}</Button>
      </div>
      {isChanging && (
        <FormDialog
          title={t("Retention")}
          verb={t("Save")}
          isDangerous
          submit={(entered) => save(entered("days"))}
          onClose={() => setChanging(false)}
        >
          <Input
            label={t("Days to keep a conversation")}
            hint={t("Older ones are deleted for good, with their traces, reviews and figures. Blank keeps them all.")}
            name="days"
            type="number"
            min={1}
            defaultValue={days ?? ""}
          />
        </FormDialog>
      )}
    </>
  );
}

async function download(user: Api["EndUser"]) {
  saveFile("user-data.json", pretty(await call("post", "/end-users/export", { body: user })));
}

function UserData() {
  const [user, setUser] = useState({ id: "", workflow: "" });
  const [isErasing, setErasing] = useState(false);
  const { data: workflows = [] } = useGet("/workflows", {});
  const looking = useAction(() => call("post", "/end-users/look", { body: user }));
  const exporting = useAction(() => download(user));

  function change(changes: Partial<typeof user>) {
    setUser({ ...user, ...changes });
    looking.reset();
    exporting.reset();
  }

  return (
    <>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          looking.mutate();
        }}
      >
        <Input
          label={t("The user's id")}
          required
          maxLength={256}
          value={user.id}
          onChange={(event) => change({ id: event.target.value })}
        />
        <LabelledSelect
          label={t("Workflow")}
          value={user.workflow}
          options={[["", t("All workflows")], ...workflows.map(({ slug, name }): [string, string] => [slug, name])]}
          onChange={(workflow) => change({ workflow })}
        />
        <div className="row">
          <Button type="submit" icon={Search} isBusy={looking.isPending}>
            {t("Find their data")}
          </Button>
        </div>
      </form>
      <Failure error={looking.error ?? exporting.error} />
      {looking.data && (
        <>
          <Held holdings={looking.data} />
          <div className="row">
            <Button icon={Download} isBusy={exporting.isPending} onClick={() => exporting.mutate()}>
              {t("Export their data")}
            </Button>
            <Button icon={Trash2} onClick={() => setErasing(true)}>
              {t("Erase their data")}
            </Button>
          </div>
        </>
      )}
      {isErasing && (
        <FormDialog
          title={t("Erase their data")}
          verb={t("Erase")}
          isDangerous
          submit={() => call("post", "/end-users/erase", { body: user })}
          then={() => {
            setErasing(false);
            change({ id: "" });
            toast(t("Their data is erased."));
          }}
          onClose={() => setErasing(false)}
        >
          <p>{t("This deletes the data of {id} for good. It cannot be undone.", { id: user.id })}</p>
        </FormDialog>
      )}
    </>
  );
}

const Held = ({ holdings }: { holdings: Api["Holdings"] }) => (
  <Facts
    facts={[
      { label: t("Conversations"), value: String(holdings.conversations) },
      { label: t("Runs"), value: String(holdings.runs) },
      { label: t("Reviewed runs"), value: String(holdings.reviews) },
      { label: t("Test cases"), value: String(holdings.cases) },
      { label: t("Remembered values"), value: String(holdings.remembered) },
      { label: t("Connected accounts"), value: String(holdings.connections) },
      { label: t("Files"), value: String(holdings.files) },
      { label: t("Audit log"), value: String(holdings.audit_entries) },
    ]}
  />
);
