import { Search } from "lucide-react";
import { type ComponentProps, type KeyboardEvent, type ReactNode, useId, useMemo, useState } from "react";
import { t } from "../../shared/phrases";
import { type Group, matching, type Words } from "./matching";

interface Props<Item> {
  label: string;
  listLabel: string;
  placeholder: string;
  /** The key that leads here. */
  shortcut?: string;
  groups: Group<Item>[];
  /** How many of a group are drawn. The rest are reached by typing more. */
  most: number;
  /** What is listed until something is typed, if not everything. */
  atFirst?: Group<Item>[];
  draw: (item: Item) => ReactNode;
  propsOf?: (item: Item) => ComponentProps<"div">;
  /** Drawn under the list, about the item that Enter would choose. */
  foot?: (item: Item | undefined) => ReactNode;
  onChoose: (item: Item) => void;
}

/** A search field over a grouped list. The focus stays in the field, and the arrow keys move through the list. */
export function Chooser<Item extends { key: string; words: Words }>(props: Props<Item>) {
  const { groups, atFirst, most, draw, propsOf, foot, onChoose } = props;
  const [id, [typed, setTyped], [activeKey, setActiveKey]] = [useId(), useState(""), useState<string>()];
  const [search, setSearch] = useState(""); // what was typed, without the letters that an IME is still composing
  const found = useMemo(() => matching((!search.trim() && atFirst) || groups, search), [groups, atFirst, search]);
  const shown = found.flatMap(({ items }) => items.slice(0, most));
  const active = shown.find(({ key }) => key === activeKey) ?? shown[0];
  const idOf = (item: Item) => `${id}-${shown.indexOf(item)}`;

  function lookFor(text: string) {
    setSearch(text);
    setActiveKey(undefined);
    document.getElementById(id)?.scrollTo(0, 0);
  }

  function onKeyDown(event: KeyboardEvent) {
    // Safari ends a composition before it reports the Enter that did so, but still gives that key the code 229.
    if (event.nativeEvent.isComposing || event.keyCode === 229 || !active) return;
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    if (!step) return onChoose(active);
    const next = shown.at((shown.indexOf(active) + step) % shown.length) ?? active;
    setActiveKey(next.key);
    document.getElementById(idOf(next))?.scrollIntoView({ block: "nearest" });
  }

  return (
    <div className={`chooser ${search.trim() ? "narrowed" : ""}`}>
      <div className="search">
        <Search />
        <input
          role="combobox"
          aria-label={props.label}
          aria-expanded={Boolean(active)}
          aria-controls={id}
          aria-activedescendant={active && idOf(active)}
          placeholder={props.placeholder}
          autoComplete="off"
          spellCheck={false}
          value={typed}
          onChange={({ target, nativeEvent }) => {
            setTyped(target.value);
            if (!(nativeEvent as InputEvent).isComposing) lookFor(target.value);
          }}
          onCompositionEnd={({ currentTarget }) => lookFor(currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        {props.shortcut && <kbd>{props.shortcut}</kbd>}
      </div>
      <div id={id} role="listbox" tabIndex={-1} aria-label={props.listLabel} hidden={!active}>
        {found.map(({ title, items }, index) => (
          <div key={index} role="group" aria-label={title}>
            <p aria-hidden>
              <span className="clipped">{title}</span>
              {items.length > most && <span>{t("{shown} of {count}", { shown: most, count: items.length })}</span>}
            </p>
            {items.slice(0, most).map((item) => (
              <div
                key={item.key}
                id={idOf(item)}
                role="option"
                aria-selected={item === active}
                onPointerMove={() => setActiveKey(item.key)}
                onClick={({ detail }) => detail < 2 && onChoose(item)}
                {...propsOf?.(item)}
              >
                {draw(item)}
              </div>
            ))}
          </div>
        ))}
      </div>
      {!active && <small role="status">{t("Nothing matches.")}</small>}
      {foot?.(active)}
    </div>
  );
}
