// One search over workflows, tools, nodes and commands. The server lists only what the person reaches.

import { Workflow } from "lucide-react";
import { useEffect, useMemo, useState } from "react";
import { useLocation } from "wouter";
import { t } from "../../shared/phrases";
import { pick } from "../../shared/translations";
import { type Api, type Rights, useGet, useRights } from "../api";
import { Glyph } from "../canvas/Glyph";
import { Chooser } from "../ui/Chooser";
import { Floating } from "../ui/Dialog";
import { Failure, Spinner } from "../ui/Feedback";
import { type Group, wordsOf } from "../ui/matching";
import { commandsFor } from "./commands";
import { type Hit, nodeHit, type OpenCanvas, useSearch, versionsOf } from "./hits";

const MOST_OF_A_GROUP = 12;
const RECENT = 5;

const close = () => useSearch.setState({ isOpen: false });

function onKeyDown(event: KeyboardEvent) {
  const isTheShortcut = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key?.toLowerCase() === "k";
  if (!isTheShortcut || event.altKey || event.defaultPrevented) return;
  event.preventDefault();
  // It stays shut over another dialog, as going elsewhere would lose what was typed there.
  if (!event.repeat) useSearch.setState({ isOpen: !document.querySelector(":modal") });
}

export function Search() {
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
  return useSearch(({ isOpen }) => isOpen) && <Searching />;
}

function groupsOf(findable: Api["Findable"] | undefined, rights: Rights, canvas: OpenCanvas | undefined) {
  const named = (findable?.workflows ?? []).map((each) => ({ ...each, title: pick(each.name) || each.slug }));
  const workflows = named.map(({ slug, name, title }): Hit => {
    const words = wordsOf([...versionsOf(name), slug]);
    return { key: `workflow ${slug}`, title, detail: slug, icon: Workflow, words, go: `/workflows/${slug}` };
  });
  const tools = (findable?.tools ?? []).map(({ name, title, description: detail }): Hit => {
    const page = `${rights.isAdmin ? "/tools/edit" : "/tools"}?${new URLSearchParams({ name })}`;
    const go = canvas ? () => canvas.openTool(name) : page;
    return {
      key: `tool ${name}`,
      title: name,
      detail,
      icon: "tool",
      words: wordsOf([name], [detail, ...versionsOf(title)]),
      go,
    };
  });
  const nodes = named
    .filter(({ slug }) => slug !== canvas?.slug)
    .flatMap(({ slug, title, nodes }) => nodes.map((node) => nodeHit(slug, title, node)));
  const own = canvas?.commands ?? [];
  const general = commandsFor(rights).filter(({ title }) => !own.some((each) => each.title === title));
  const group = (title: string, items: Hit[] = []): Group<Hit> => ({ title, items });
  return {
    groups: [
      group(t("Nodes on this canvas"), canvas?.nodes),
      group(t("Commands"), [...own, ...general]),
      group(t("Workflows"), workflows),
      group(t("Tools"), tools),
      group(t("Add a node"), canvas?.additions),
      group(canvas ? t("Nodes in other workflows") : t("Nodes"), nodes),
    ],
    atFirst: [
      group(t("This workflow"), own.slice(0, RECENT)),
      group(t("Recently edited"), workflows.filter(({ detail }) => detail !== canvas?.slug).slice(0, RECENT)),
      group(t("Commands"), general),
    ],
  };
}

function Searching() {
  const [rightsNow, [, navigate]] = [useRights(), useLocation()];
  const [{ rights, canvas }] = useState(() => ({ rights: rightsNow, canvas: useSearch.getState().readCanvas?.() }));
  const { data, error, isLoading } = useGet("/search", {}, { enabled: !rights.isAgent });
  const lists = useMemo(() => groupsOf(data, rights, canvas), [data, rights, canvas]);

  function choose({ go }: Hit) {
    close();
    if (typeof go === "string") navigate(go);
    else go();
  }

  const foot = () => (
    <>
      <Failure error={error} />
      <p className="chooser-foot row">
        <kbd>↑↓</kbd> {t("keys::Move")} <kbd>↵</kbd> {t("keys::Open")} <kbd>Esc</kbd> {t("Close")}
        {isLoading && (
          <span className="row end grow" role="status">
            <Spinner /> {t("Loading…")}
          </span>
        )}
      </p>
    </>
  );

  return (
    <Floating label={t("Search everything")} className="searching" onClose={close}>
      <Chooser
        {...lists}
        label={t("Search everything")}
        listLabel={t("Results")}
        placeholder={rights.isAgent ? t("Search commands") : t("Search workflows, tools, nodes and commands")}
        most={MOST_OF_A_GROUP}
        draw={(hit) => <Row {...hit} key={hit.key} />}
        foot={foot}
        onChoose={choose}
      />
    </Floating>
  );
}

function Row({ icon: Icon, title, detail, shortcut }: Hit) {
  return (
    <>
      {typeof Icon === "string" ? (
        <Glyph kind={Icon} />
      ) : (
        <span className="glyph plain">
          <Icon />
        </span>
      )}
      <strong className="clipped">{title}</strong> <small className="clipped grow">{detail}</small>
      {shortcut && <kbd>{shortcut}</kbd>}
    </>
  );
}
