import { BookOpen, Cpu, Ellipsis, RefreshCw, Trash2 } from "lucide-react";
import { type ComponentType, useState } from "react";
import { Link, useLocation } from "wouter";
import { t } from "../../shared/phrases";
import { type Api, call, useAction, useRights } from "../api";
import { Button, Menu } from "../ui/Buttons";
import { FormDialog } from "../ui/Dialog";
import { Empty, Failure, Loaded, Note, toast } from "../ui/Feedback";
import { Page } from "../ui/Page";
import { BaseDialog } from "./BaseDialog";
import { addressOf, type Base, counted, isIndexingAgain, searchedBy, useKnowledge } from "./bases";
import { Documents } from "./Documents";
import { Progress } from "./Progress";
import { TrySearch } from "./TrySearch";
import { Unanswered } from "./Unanswered";
import { WebSources } from "./WebSources";

interface Props {
  base: Base;
  knowledge: Api["Knowledge"];
}

const TABS: [path: string, title: string, ComponentType<Props>][] = [
  ["", t("Documents"), Documents],
  ["web", t("Web pages"), WebSources],
  ["search", t("Try a search"), TrySearch],
  ["unanswered", t("Unanswered questions"), ({ base }) => <Unanswered base={base.name} />],
];

export function BasePage({ name, tab = "" }: { name: string; tab?: string }) {
  const [query, { canBuild }] = [useKnowledge(), useRights()];
  const base = query.data?.bases.find((each) => each.name === name);
  const tabs = TABS.filter(([path]) => canBuild || path !== "search");
  const Tab = tabs.find(([path]) => path === tab)?.[2] ?? Documents;
  const hasLocalModel = Boolean(query.data?.has_local_model);
  return (
    <Page
      title={name}
      lead={base && searchedBy(base, hasLocalModel)}
      actions={base && canBuild && <Actions base={base} hasLocalModel={hasLocalModel} />}
    >
      <Loaded query={query}>
        {(knowledge) =>
          base ? (
            <>
              <nav className="tabs" aria-label={t("Knowledge")}>
                {tabs.map(([path, title]) => (
                  <Link key={path} href={addressOf(name, path)} aria-current={path === tab ? "page" : undefined}>
                    {title}
                  </Link>
                ))}
              </nav>
              <ModelStatus base={base} />
              <Tab base={base} knowledge={knowledge} />
            </>
          ) : (
            <Empty icon={BookOpen} title={t("There is no knowledge base {name}.", { name })} />
          )
        }
      </Loaded>
    </Page>
  );
}

function Actions({ base, hasLocalModel }: { base: Base; hasLocalModel: boolean }) {
  const { isLimited } = useRights();
  const [[open, setOpen], [, navigate]] = [useState<"model" | "index" | "delete">(), useLocation()];
  const [{ name }, close] = [base, () => setOpen(undefined)];
  return (
    <>
      <Button icon={Cpu} onClick={() => setOpen("model")}>
        {t("Embedding model")}
      </Button>
      <Menu icon={Ellipsis} label={t("More")}>
        <Button icon={RefreshCw} disabled={!base.searches_by_meaning} onClick={() => setOpen("index")}>
          {t("Index again")}
        </Button>
        {!isLimited && (
          <Button icon={Trash2} className="bad" onClick={() => setOpen("delete")}>
            {t("Delete")}
          </Button>
        )}
      </Menu>
      {open === "model" && <BaseDialog base={base} hasLocalModel={hasLocalModel} onClose={close} />}
      {open === "index" && (
        <FormDialog
          title={t("Index again")}
          verb={t("Index again")}
          submit={() => call("post", "/knowledge/{base}/index-again", { base: name })}
          onClose={close}
        >
          <p>{t("This is needed only if the provider has changed the model behind its name.")}</p>
          <p>{t("Passages to index again: {count}. Searches go on meanwhile.", { count: counted(base.passages) })}</p>
        </FormDialog>
      )}
      {open === "delete" && (
        <FormDialog
          isDangerous
          title={t("Delete {name}?", { name })}
          verb={t("Delete")}
          submit={() => call("delete", "/knowledge/{base}", { base: name }).then(() => navigate("/knowledge"))}
          onClose={close}
        >
          <p>{t("Its documents are deleted with it, and cannot be brought back.")}</p>
        </FormDialog>
      )}
    </>
  );
}

function ModelStatus({ base }: { base: Base }) {
  const { canBuild } = useRights();
  const retry = useAction(
    () => call("post", "/knowledge/{base}/index-again", { base: base.name }),
    () => toast(t("Trying again…")),
  );
  if (base.download !== null) return <Progress label={t("Downloading the embedding model")} share={base.download} />;
  if (base.error) {
    return (
      <>
        <Note tone="bad">
          {base.error}{" "}
          {canBuild && (
            <button className="link" onClick={() => retry.mutate()}>
              {t("Try again")}
            </button>
          )}
        </Note>
        <Failure error={retry.error} />
      </>
    );
  }
  return (
    isIndexingAgain(base) && (
      <Progress label={t("Indexing again. Searches go on meanwhile.")} share={base.embedded / (base.passages || 1)} />
    )
  );
}
