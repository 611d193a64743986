// Editors for text that may be written once for each language. A version in any language survives an edit.

import { Languages, Plus, X } from "lucide-react";
import { language } from "../../shared/language";
import { t } from "../../shared/phrases";
import { changed, type Fields, isFields, listOf, textOf } from "../json";
import "../styles/translated.css";
import { Button, IconButton } from "../ui/Buttons";
import type { WidgetProps } from "./surroundings";
import { TextEditor } from "./TextEditor";

const OFFERED = ["en", "zh"]; // others are written in a bundle, and then edited here like these

function nameOf(tag: string): string {
  try {
    return new Intl.DisplayNames(language, { type: "language" }).of(tag.replaceAll("_", "-")) ?? tag;
  } catch {
    return tag;
  }
}

/** Plain text keeps its place as the first version, which is what a program that names no language gets. */
function translated(text: unknown): Fields {
  const own = /\p{Script=Han}/u.test(textOf(text)) || (!text && language !== "en") ? "zh" : "en";
  const versions = isFields(text) ? text : { [own]: textOf(text) };
  return { ...versions, ...Object.fromEntries(lacking(versions).map((tag) => [tag, ""])) };
}

const lacking = (versions: Fields) =>
  OFFERED.filter((tag) => !Object.keys(versions).some((written) => written.toLowerCase().split(/[-_]/)[0] === tag));

interface Props extends WidgetProps {
  /** `line` and `text` are templates. */
  mode: "line" | "text" | "plain line" | "plain text";
  placeholder?: string;
  /** For plain text. */
  maxLength?: number;
}

function Editor({
  label,
  mode,
  value,
  placeholder,
  maxLength,
  onChange,
}: Omit<Props, "onChange"> & { onChange: (text: string) => void }) {
  const shared = { placeholder, value: textOf(value) };
  if (mode === "line" || mode === "text")
    return <TextEditor {...shared} label={label} mode={mode} onChange={onChange} />;
  const plain = { ...shared, maxLength, "aria-label": label };
  if (mode === "plain line") return <input {...plain} onChange={({ target }) => onChange(target.value)} />;
  return <textarea {...plain} rows={3} onChange={({ target }) => onChange(target.value)} />;
}

function TranslateButton({ label, onClick }: { label: string; onClick: () => void }) {
  return <IconButton icon={Languages} label={t("Translate: {label}", { label })} onClick={onClick} />;
}

export function Translated({ value, onChange, ...rest }: Props) {
  const button = <TranslateButton label={rest.label} onClick={() => onChange(translated(value))} />;
  if (!isFields(value)) {
    return (
      <div className="translated">
        <Editor {...rest} value={value} onChange={(text) => onChange(text || undefined)} />
        {button}
      </div>
    );
  }

  function remove(versions: Fields, tag: string) {
    const left = changed(versions, { [tag]: undefined });
    onChange(Object.keys(left).length > 1 ? left : Object.values(left)[0] || undefined);
  }

  return (
    <div className="versions">
      {Object.entries(value).map(([tag, text]) => (
        <div key={tag} className="translated">
          <small>{nameOf(tag)}</small>
          <Editor
            {...rest}
            label={`${rest.label} (${nameOf(tag)})`}
            placeholder={undefined}
            value={text}
            onChange={(next) => onChange({ ...value, [tag]: next })}
          />
          <IconButton
            icon={X}
            label={t("Remove {language}: {label}", { language: nameOf(tag), label: rest.label })}
            onClick={() => remove(value, tag)}
          />
        </div>
      ))}
      {lacking(value).length > 0 && button}
    </div>
  );
}

interface ListProps extends Props {
  most: number;
  /** Edits the list while nothing in it is translated. */
  children: React.ReactNode;
}

/** Once translated, each item has a box of its own, so that its versions stay together. */
export function TranslatedList({ label, mode, most, value, onChange, children }: ListProps) {
  const items = listOf(value);
  const first = items.find(isFields);
  if (!first) {
    return (
      <div className="translated">
        {children}
        {items.length > 0 && <TranslateButton label={label} onClick={() => onChange(items.map(translated))} />}
      </div>
    );
  }
  const blank = Object.fromEntries(Object.keys(first).map((tag) => [tag, ""]));
  return (
    <>
      {items.map((item, index) => (
        <div key={index} className="property">
          <Translated
            label={`${label} ${index + 1}`}
            mode={mode}
            value={item}
            onChange={(next) => onChange(items.with(index, next ?? ""))}
          />
          <div className="row">
            <Button
              className="quiet small"
              aria-label={`${t("Remove")} ${label} ${index + 1}`}
              onClick={() => onChange(items.length > 1 ? items.toSpliced(index, 1) : undefined)}
            >
              {t("Remove")}
            </Button>
          </div>
        </div>
      ))}
      <div className="row">
        <Button
          className="quiet small"
          icon={Plus}
          disabled={items.length >= most}
          onClick={() => onChange([...items, blank])}
        >
          {t("Add another")}
        </Button>
      </div>
    </>
  );
}
