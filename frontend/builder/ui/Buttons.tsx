import { Check, Copy, type LucideIcon } from "lucide-react";
import { type ComponentProps, type KeyboardEvent, type ReactNode, useId, useRef, useState } from "react";
import { t } from "../../shared/phrases";
import { Spinner } from "./Feedback";

interface ButtonProps extends ComponentProps<"button"> {
  icon?: LucideIcon;
  isBusy?: boolean;
}

export function Button({ icon: Icon, isBusy, disabled, children, ...rest }: ButtonProps) {
  return (
    <button type="button" disabled={disabled || isBusy} {...rest}>
      {isBusy ? <Spinner /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { icon: LucideIcon; label: string }) {
  return <Button className="quiet square" aria-label={label} title={label} {...rest} />;
}

/** An icon button that only shows something. It is no <button>, so that it works in a form that is disabled for a viewer. */
export function LookButton({ icon: Icon, label, onPress }: { icon: LucideIcon; label: string; onPress: () => void }) {
  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    onPress();
  }
  return (
    <span
      role="button"
      tabIndex={0}
      className="button quiet square"
      aria-label={label}
      title={label}
      onClick={onPress}
      onKeyDown={onKeyDown}
    >
      <Icon />
    </span>
  );
}

interface ChoicesProps<T> {
  label: string;
  value: T;
  options: [T, string][];
  onChange: (value: T) => void;
}

export function Segments<T extends string>({ label, value, options, onChange }: ChoicesProps<T>) {
  return (
    <div className="segments" role="group" aria-label={label}>
      {options.map(([each, text]) => (
        <Button key={each} aria-pressed={each === value} onClick={() => onChange(each)}>
          {text}
        </Button>
      ))}
    </div>
  );
}

export function Menu({ icon, label, children }: { icon: LucideIcon; label: string; children: ReactNode }) {
  const id = useId();
  const list = useRef<HTMLDivElement>(null);

  function placeUnder({ currentTarget }: { currentTarget: HTMLElement }) {
    const { bottom, right } = currentTarget.getBoundingClientRect();
    list.current?.style.setProperty("inset", `${bottom + 4}px ${innerWidth - right}px auto auto`);
  }

  return (
    <>
      <IconButton icon={icon} label={label} popoverTarget={id} onClick={placeUnder} />
      <div ref={list} id={id} popover="auto" className="menu" onClick={() => list.current?.hidePopover()}>
        {children}
      </div>
    </>
  );
}

export function CopyField({ label, text }: { label: string; text: string }) {
  const [isCopied, setCopied] = useState(false);
  const field = useRef<HTMLInputElement>(null);

  function copy() {
    field.current?.select(); // there is no clipboard without HTTPS, but the person can then press Ctrl-C
    void navigator.clipboard?.writeText(text).then(() => setCopied(true));
  }

  return (
    <div className="row">
      <input
        ref={field}
        className="mono"
        readOnly
        aria-label={label}
        value={text}
        onFocus={(event) => event.target.select()}
      />
      <Button icon={isCopied ? Check : Copy} onClick={copy}>
        {isCopied ? t("Copied") : t("Copy")}
      </Button>
    </div>
  );
}
