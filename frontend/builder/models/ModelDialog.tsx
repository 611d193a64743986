import { useMutation } from "@tanstack/react-query";
import { CircleCheck, FlaskConical, List } from "lucide-react";
import { useState } from "react";
import { t } from "../../shared/phrases";
import { type Api, call, useGet } from "../api";
import { inFormWords, withFindingsReworded } from "../forms/findings";
import { SchemaForm } from "../forms/SchemaForm";
import { changed, isSame, textOf } from "../json";
import { askingWhen } from "../releases/asking";
import { ReplyView } from "../runs/ReplyView";
import { Button } from "../ui/Buttons";
import { FormDialog } from "../ui/Dialog";
import { Failure, Note, toast } from "../ui/Feedback";
import { Checkbox, Input, LabelledSelect } from "../ui/Field";
import { ModelNames } from "./ModelNames";
import { OLLAMA_WINDOW, presetsFor } from "./presets";
import { PROTOCOLS, RARER_FIELDS } from "./settings";

const LOCAL = "local";

const TITLES = {
  properties: {
    name: { title: t("Name in workflows") },
    base_url: { title: t("Base URL") },
    model: { title: t("Model") },
    ...RARER_FIELDS.properties,
  },
};

function refuseInFormWords(error: unknown): never {
  throw withFindingsReworded(error, (finding) => inFormWords(finding, TITLES));
}

const bringIntoView = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "center" });

export function ModelDialog({ stored, onClose }: { stored: Api["ModelRow"]; onClose: () => void }) {
  const presets = presetsFor(useGet("/models/host", {}).data ?? "127.0.0.1");
  const { base_url: storedUrl, model: storedModel, local: wasLocal, ...storedSettings } = stored.model;
  const [form, setForm] = useState({
    name: stored.name,
    base_url: textOf(storedUrl),
    model: textOf(storedModel),
    local: Boolean(wasLocal),
    settings: changed(storedSettings, { name: undefined }),
    key: "",
    dropsKey: false,
  });
  const { name, base_url: url, local, key, dropsKey, settings } = form;
  const address = {
    base_url: url.trim().replace(/\/(chat\/completions|responses|messages)\/?$/, ""),
    model: form.model.trim(),
  };
  const model = {
    name: name.trim() || address.model,
    ...(local ? { local } : address),
    ...changed(settings, local ? { vision: undefined } : {}),
  };
  const keepsKey = stored.has_key && !key && !dropsKey;
  const body = { model, api_key: keepsKey ? null : local ? "" : key };
  const hasMoved = url.trim() !== textOf(storedUrl);

  const names = useMutation({ mutationFn: () => call("post", "/model/names", { body }).catch(refuseInFormWords) });
  const test = useMutation({ mutationFn: () => call("post", "/model/test", { body }).catch(refuseInFormWords) });

  function set(fields: Partial<typeof form>) {
    setForm({ ...form, ...fields });
    test.reset();
    if ("base_url" in fields || names.isError) names.reset();
  }

  async function save() {
    let keyIsLive = false;
    await askingWhen((live) => {
      keyIsLive = live === "now";
      return call("put", "/model", { live, body: { ...body, version: stored.version } });
    }).catch(refuseInFormWords);
    const waitsForPublishing = !isSame(model, stored.model) || dropsKey || (key && !keyIsLive);
    if (waitsForPublishing && stored.uses.some((use) => use.is_live))
      toast(t("Saved. Live workflows get this version when you publish them again."));
  }

  const withProtocol = (protocol: string) =>
    changed(settings, { protocol: protocol === "chat" ? undefined : protocol });
  const provider = local ? LOCAL : (Object.keys(presets).find((each) => presets[each] === url) ?? "");
  return (
    <FormDialog isWide title={stored.name || t("New model")} verb={t("Save")} submit={save} onClose={onClose}>
      <LabelledSelect
        label={t("Provider")}
        value={provider}
        options={[
          ["", t("Any OpenAI-compatible server")],
          ...Object.keys(presets),
          [LOCAL, t("The small model on this machine")],
        ]}
        onChange={(to) =>
          set({
            local: to === LOCAL,
            base_url: presets[to] ?? "",
            key: "",
            model: "",
            settings: changed(withProtocol(to === "Anthropic" ? "anthropic" : "chat"), {
              context_tokens: to === "Ollama" ? OLLAMA_WINDOW : undefined,
            }),
          })
        }
      />
      {!local && (
        <>
          <Input
            label={t("Base URL")}
            inputMode="url"
            hint={t("It may begin with a variable, such as {{ env.MODEL_URL }}.")}
            required
            placeholder="https://…/v1"
            value={url}
            onChange={(event) => set({ base_url: event.target.value })}
          />
          <Input
            label={t("API key")}
            hint={
              keepsKey && hasMoved
                ? t("The address has changed, so enter the key again.")
                : t("Stored encrypted, and never shown again.")
            }
            type="password"
            autoComplete="new-password"
            placeholder={keepsKey && !hasMoved ? t("Leave it empty to keep the stored key") : ""}
            value={key}
            onChange={(event) => set({ key: event.target.value })}
          />
          {stored.has_key && !key && (
            <Checkbox
              label={t("Use no key")}
              checked={dropsKey}
              onChange={(event) => set({ dropsKey: event.target.checked })}
            />
          )}
          <div className="row bottom">
            <Input
              label={t("Model")}
              required
              autoComplete="off"
              value={form.model}
              onChange={(event) => set({ model: event.target.value })}
            />
            <Button icon={List} disabled={!url} isBusy={names.isPending} onClick={() => names.mutate()}>
              {t("List models")}
            </Button>
          </div>
          {names.data && (
            <ModelNames names={names.data} typed={address.model} onPick={(picked) => set({ model: picked })} />
          )}
          {provider === "Ollama" && (
            <small>
              {t("Ollama's window is 4,096 tokens unless you have raised it. If you have, say so under More settings.")}
            </small>
          )}
          {url.includes(".azure.com") && <small>{t("On Azure, the model is the name of your deployment.")}</small>}
          <Failure error={names.error} />
        </>
      )}
      <div className="columns">
        {!stored.name && (
          <Input
            label={t("Name in workflows")}
            required={local}
            placeholder={address.model}
            value={name}
            onChange={(event) => set({ name: event.target.value })}
          />
        )}
        <LabelledSelect
          label={t("Protocol")}
          value={textOf(settings.protocol ?? "chat")}
          options={PROTOCOLS}
          onChange={(protocol) => set({ settings: withProtocol(protocol) })}
        />
      </div>
      {!local && (
        <Checkbox
          label={t("It can see images")}
          hint={t("If not, it is told that it cannot see those that users attach.")}
          checked={Boolean(settings.vision)}
          onChange={({ target }) => set({ settings: changed(settings, { vision: target.checked || undefined }) })}
        />
      )}
      <details>
        <summary>{t("More settings")}</summary>
        <div className="stack">
          <SchemaForm schema={RARER_FIELDS} value={settings} onChange={(next) => set({ settings: next })} />
        </div>
      </details>
      <div className="row">
        <Button
          icon={FlaskConical}
          disabled={!local && !(url && address.model)}
          isBusy={test.isPending}
          onClick={() => test.mutate()}
        >
          {t("Test tool calling")}
        </Button>
        {local && test.isPending && <small>{t("The first use downloads 705 MB.")}</small>}
      </div>
      {(test.error || test.data) && (
        <div ref={bringIntoView}>
          <Failure error={test.error} />
          {test.data && <Verdict test={test.data} />}
        </div>
      )}
    </FormDialog>
  );
}

function Verdict({ test: { verdict, reply } }: { test: Api["ModelTest"] }) {
  return (
    <div className="stack tight" role="status">
      {verdict === "calls_tools" && (
        <p className="row good">
          <CircleCheck />
          {t("It calls tools.")}
        </p>
      )}
      {verdict === "wrong_call" && (
        <Note tone="warn">
          {t("It made a call, but not the one that the question needed. It may be too weak for tools.")}
        </Note>
      )}
      {verdict === "no_call" && (
        <Note tone="bad">
          {t("It answered without calling the tool. This model, or its server, ignores tools.")}{" "}
          {t("The text protocol may work.")}
        </Note>
      )}
      <ReplyView reply={reply} />
    </div>
  );
}
