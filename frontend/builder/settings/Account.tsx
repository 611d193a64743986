import { useMutation } from "@tanstack/react-query";
import { LogOut } from "lucide-react";
import { useState } from "react";
import { language, switchLanguage } from "../../shared/language";
import { t } from "../../shared/phrases";
import { ROLES } from "../accounts/roles";
import { LinkAccount } from "../accounts/SingleSignOn";
import { call, useRights, useSession } from "../api";
import { chosenTheme, showTheme } from "../theme";
import { Button, Segments } from "../ui/Buttons";
import { FormDialog } from "../ui/Dialog";
import { Badge, Failure, toast } from "../ui/Feedback";
import { Group, Input } from "../ui/Field";
import { OwnConnections } from "./Connections";

export function Account() {
  const { me, ways_in: waysIn } = useSession();
  const { canBuild } = useRights();
  const [theme, setTheme] = useState(chosenTheme);
  const [isChanging, setChanging] = useState(false);
  const signOut = useMutation({ mutationFn: () => call("delete", "/session", {}).then(() => location.assign("/")) });

  async function changePassword(entered: (name: string) => string) {
    await call("put", "/session/password", { body: { old: entered("old"), new: entered("new") } });
    toast(t("Your password is changed, and your other sessions are signed out."));
  }

  return (
    <section className="sheet padded stack">
      <p className="row">
        <strong>{me?.email}</strong>
        <Badge>{me && ROLES[me.role]}</Badge>
        {me?.is_linked && <Badge>{t("Single sign-on")}</Badge>}
      </p>
      <Group label={t("Language")}>
        <Segments
          label={t("Language")}
          value={language}
          options={[
            ["en", "English"],
            ["zh-Hans", "简体中文"],
          ]}
          onChange={switchLanguage}
        />
      </Group>
      <Group label={t("Theme")}>
        <Segments
          label={t("Theme")}
          value={theme}
          options={[
            ["system", t("As the system")],
            ["light", t("Light")],
            ["dark", t("Dark")],
          ]}
          onChange={(to) => {
            setTheme(to);
            showTheme(to);
          }}
        />
      </Group>
      <div className="row wrap">
        {waysIn.provider !== null && !me?.is_linked && <LinkAccount />}
        {me?.has_a_password && <Button onClick={() => setChanging(true)}>{t("Change password")}</Button>}
        <Button icon={LogOut} onClick={() => signOut.mutate()}>
          {t("Sign out")}
        </Button>
      </div>
      <Failure error={signOut.error} />
      {canBuild && <OwnConnections />}
      {isChanging && (
        <FormDialog
          title={t("Change password")}
          verb={t("Save")}
          submit={changePassword}
          onClose={() => setChanging(false)}
        >
          <Input label={t("Current password")} name="old" type="password" autoComplete="current-password" required />
          <Input
            label={t("New password")}
            hint={t("At least 10 characters.")}
            name="new"
            type="password"
            autoComplete="new-password"
            required
          />
        </FormDialog>
      )}
    </section>
  );
}
