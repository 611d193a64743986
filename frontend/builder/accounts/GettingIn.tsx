import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { t } from "../../shared/phrases";
import { call, useSession } from "../api";
import { Button } from "../ui/Buttons";
import { Failure, Loaded } from "../ui/Feedback";
import { Input } from "../ui/Field";
import { Doorway } from "./Doorway";
import { ROLES } from "./roles";
import { SignInWithProvider } from "./SingleSignOn";

interface FormProps {
  verb: string;
  submit: (login: { email: string; password: string }) => Promise<unknown>;
  isSecondChoice?: boolean;
  children: ReactNode;
}

function LoginForm({ verb, submit, isSecondChoice, children }: FormProps) {
  const action = useMutation({
    mutationFn: (form: FormData) =>
      submit({ email: String(form.get("email")), password: String(form.get("password") ?? "") }),
  });
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        action.mutate(new FormData(event.currentTarget));
      }}
    >
      {children}
      <Failure error={action.error} />
      <Button
        type="submit"
        className={isSecondChoice ? undefined : "primary"}
        isBusy={action.isPending || action.isSuccess}
      >
        {verb}
      </Button>
    </form>
  );
}

// Signing in loads the page afresh, so that nothing which another person saw is still in memory.

export function SignIn() {
  const {
    needs_first_admin: isNew,
    ways_in: { provider, passwords },
    examples,
  } = useSession();
  const hasProvider = provider !== null;
  return (
    <Doorway title={isNew ? t("Callboard is running") : t("Sign in to Callboard")}>
      {hasProvider && <SignInWithProvider name={provider} />}
      {isNew ? (
        <p className="muted">
          {t("To set up the builder, open the one-time link that the server printed in its terminal.")}
        </p>
      ) : (
        passwords && (
          <>
            {hasProvider && <small>{t("Or sign in with a password:")}</small>}
            <LoginForm
              verb={t("Sign in")}
              isSecondChoice={hasProvider}
              submit={(body) => call("post", "/session", { body }).then(() => location.reload())}
            >
              <Input
                label={t("Email address")}
                name="email"
                type="email"
                autoComplete="username"
                required
                autoFocus={!hasProvider}
              />
              <Input label={t("Password")} name="password" type="password" autoComplete="current-password" required />
            </LoginForm>
            <small>{t("Forgot your password? An admin can make you a link for a new one.")}</small>
          </>
        )
      )}
      {examples.length > 0 && (
        <p className="row wrap muted">
          {t("Try an example:")}
          {examples.map(({ slug, name }) => (
            <a key={slug} href={`/chat/${slug}`}>
              {name}
            </a>
          ))}
        </p>
      )}
    </Doorway>
  );
}

export function Join() {
  const token = location.hash.slice(1);
  const offer = useQuery({
    queryKey: ["/join", token],
    queryFn: () => call("post", "/join/look", { body: { token } }),
    staleTime: "static",
  });
  const title = offer.data?.is_for_a_password
    ? offer.data.asks_for_a_password
      ? t("Choose a new password")
      : t("Sign in to Callboard")
    : offer.data?.email === ""
      ? t("Create the first admin")
      : t("Join Callboard");
  return (
    <Doorway title={title}>
      <Loaded query={offer}>
        {({ email, role, asks_for_a_password: asksForPassword }) => (
          <LoginForm
            verb={t("Continue")}
            submit={(login) => call("post", "/join", { body: { token, ...login } }).then(() => location.replace("/"))}
          >
            <Input
              label={t("Email address")}
              hint={t("Role: {role}", { role: ROLES[role] })}
              name="email"
              type="email"
              autoComplete="username"
              required
              defaultValue={email}
              readOnly={Boolean(email)}
              autoFocus={!email}
            />
            {asksForPassword ? (
              <Input
                label={t("Password")}
                hint={t("At least 10 characters.")}
                name="password"
                type="password"
                autoComplete="new-password"
                required
                autoFocus={Boolean(email)}
              />
            ) : (
              <small>
                {t(
                  "Passwords are turned off, so this link signs you in once. If you have not yet linked your account, do so under Settings.",
                )}
              </small>
            )}
          </LoginForm>
        )}
      </Loaded>
      {offer.error && <a href="/">{t("Sign in")}</a>}
    </Doorway>
  );
}
