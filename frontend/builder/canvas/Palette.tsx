import { Search } from "lucide-react";
import { type KeyboardEvent, useEffect, useId, useRef, useState } from "react";
import { t } from "../../shared/phrases";
import { useCatalog } from "../api";
import { type Blueprint, DRAGGED, useAddNode } from "./adding";
import { type PaletteCall, useEditor, useEditorState } from "./editor";
import { loopsIn } from "./frames";
import { Glyph } from "./Glyph";
import { rankOf } from "./kinds";
import { EMPTY_BODY } from "./loops";

interface Entry extends Blueprint {
  title: string;
  description: string;
}

const MOST_SHOWN = 60;
const EACH_WITH_A_BODY: Entry = {
  id: "each",
  kind: "each",
  config: { body: EMPTY_BODY },
  title: t("Loop over a list"),
  description: t("Runs the nodes inside it for every item of a list."),
};

function useEntries(search: string): Entry[] {
  const { node_kinds: kinds, tools } = useCatalog();
  const hasStart = useEditorState(
    ({ drawing: { cards } }) => cards.filter(({ data }) => data.kind === "start").length > loopsIn(cards).length,
  );
  const entries = [
    ...kinds
      .filter(({ kind }) => kind !== "start" || !hasStart)
      .toSorted((one, other) => rankOf(one.kind) - rankOf(other.kind))
      .map(({ kind, title, description, starter }) => ({ id: kind, kind, config: starter, title, description }))
      .flatMap((entry) => (entry.kind === "each" ? [entry, EACH_WITH_A_BODY] : entry)),
    ...tools.map(({ name, description }) => {
      const id =
        name
          .replace(/\W+/g, "_")
          .replace(/^[\d_]+/, "")
          .slice(0, 58) || "tool";
      return { id, kind: "tool", config: { tool: name }, title: name, description };
    }),
  ];
  const holds = (text: string) => text.toLowerCase().includes(search.trim().toLowerCase());
  const byName = entries.filter(({ id, title }) => holds(`${id} ${title}`));
  return [...new Set([...byName, ...entries.filter(({ description }) => holds(description))])].slice(0, MOST_SHOWN);
}

export function Palette({ call }: { call?: PaletteCall }) {
  const [search, setSearch] = useState("");
  const [active, setActive] = useState(0);
  const [id, entries, add] = [useId(), useEntries(search), useAddNode()];

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Enter" && entries[active]) add(entries[active], call);
    if (!step || !entries.length) return;
    event.preventDefault();
    const next = (active + step + entries.length) % entries.length;
    setActive(next);
    document.getElementById(`${id}-${next}`)?.scrollIntoView({ block: "nearest" });
  }

  return (
    <div className="palette">
      <div className="search">
        <Search />
        <input
          role="combobox"
          aria-label={t("Search nodes and tools")}
          aria-expanded
          aria-controls={id}
          aria-activedescendant={entries.length ? `${id}-${active}` : undefined}
          placeholder={t("Add a node…")}
          autoFocus={Boolean(call)}
          value={search}
          onChange={(event) => {
            setSearch(event.target.value);
            setActive(0);
          }}
          onKeyDown={onKeyDown}
        />
        {!call && <kbd>/</kbd>}
      </div>
      <div id={id} role="listbox" tabIndex={-1} aria-label={t("Nodes and tools")}>
        {entries.map((entry, index) => (
          <div
            key={`${entry.title} ${"tool" in entry.config}`}
            id={`${id}-${index}`}
            role="option"
            aria-selected={index === active}
            title={entry.description}
            draggable={!call}
            onDragStart={(event) => event.dataTransfer.setData(DRAGGED, JSON.stringify(entry))}
            onClick={() => add(entry, call)}
          >
            <Glyph kind={entry.kind} />
            <div>
              <strong>{entry.title}</strong>
              <small>{entry.description}</small>
            </div>
          </div>
        ))}
      </div>
      {!entries.length && <small>{t("Nothing matches.")}</small>}
    </div>
  );
}

export function FloatingPalette({ call }: { call: PaletteCall }) {
  const editor = useEditor();
  const dialog = useRef<HTMLDialogElement>(null);
  const { x, y } = call.at ?? { x: innerWidth / 2 - 160, y: 120 };

  useEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector("input")?.focus();
  }, []);

  return (
    <dialog
      ref={dialog}
      className="floating"
      aria-label={t("Add a node…")}
      style={{ left: Math.min(x, innerWidth - 330), top: Math.max(Math.min(y - 20, innerHeight - 420), 8) }}
      onClose={() => editor.set({ palette: null })}
      onPointerDown={(event) => event.target === dialog.current && dialog.current.close()}
    >
      <Palette call={call} />
    </dialog>
  );
}
