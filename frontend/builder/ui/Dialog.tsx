import { X } from "lucide-react";
import {
  type CSSProperties,
  type ReactNode,
  type SyntheticEvent,
  useEffect,
  useId,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { t } from "../../shared/phrases";
import { useAction } from "../api";
import { Button, IconButton } from "./Buttons";
import { Failure } from "./Feedback";

const DOUBLE_TAP_MS = 400;

interface Props {
  title: string;
  isWide?: boolean;
  className?: string;
  onClose: () => void;
  children: ReactNode;
}

/** Shows a dialog for as long as it is drawn, and then gives the focus back. */
function useModal(onClose: () => void) {
  const dialog = useRef<HTMLDialogElement>(null);

  useLayoutEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>("input:not([readonly]), textarea:not([readonly]), select")?.focus();
    return () => {
      setTimeout(() => opener instanceof HTMLElement && document.activeElement === document.body && opener.focus());
    };
  }, []);

  // React also reports the closing of a dialog that was opened from this one.
  return { ref: dialog, onClose: ({ target, currentTarget }: SyntheticEvent) => target === currentTarget && onClose() };
}

interface FloatingProps extends Omit<Props, "title" | "isWide"> {
  label: string;
  style?: CSSProperties;
}

/** It has no heading, and a click outside closes it. */
export function Floating({ label, onClose, ...rest }: FloatingProps) {
  return (
    <dialog
      {...useModal(onClose)}
      {...rest}
      aria-label={label}
      onPointerDown={({ target, currentTarget }) => target === currentTarget && currentTarget.close()}
    />
  );
}

export function Dialog({ title, isWide, className, onClose, children }: Props) {
  const id = useId();
  return (
    <dialog {...useModal(onClose)} className={isWide ? "wide" : className} aria-labelledby={id}>
      <div className="row spread">
        <h2 id={id}>{title}</h2>
        <IconButton icon={X} label={t("Close")} onClick={onClose} />
      </div>
      {children}
    </dialog>
  );
}

interface FormProps<Result> extends Props {
  verb: string;
  isDangerous?: boolean;
  canSubmit?: boolean;
  submit: (entered: (name: string) => string) => Promise<Result>;
  /** By default the dialog closes. */
  then?: (result: Result) => void;
}

export function FormDialog<Result>({
  verb,
  isDangerous,
  canSubmit = true,
  submit,
  then,
  children,
  ...dialog
}: FormProps<Result>) {
  const action = useAction((form: HTMLFormElement) => {
    const entered = new FormData(form);
    return submit((name) => String(entered.get(name) ?? ""));
  }, then ?? dialog.onClose);
  // Some touch screens report a double tap as two single clicks, and the second must not confirm what nobody has read.
  const [isNew, setNew] = useState(true);
  useEffect(() => {
    const timer = setTimeout(() => setNew(false), DOUBLE_TAP_MS);
    return () => clearTimeout(timer);
  }, []);
  return (
    <Dialog {...dialog}>
      <form
        className="stack"
        onInput={() => action.isError && action.reset()}
        onSubmit={(event) => {
          event.preventDefault();
          action.mutate(event.currentTarget);
        }}
      >
        {children}
        <div className="stack tight dialog-foot">
          <Failure error={action.error} />
          <div className="row end">
            <Button onClick={dialog.onClose}>{t("Cancel")}</Button>
            <Button
              type="submit"
              className={isDangerous ? "danger" : "primary"}
              style={isDangerous && isNew ? { pointerEvents: "none" } : undefined}
              disabled={!canSubmit}
              isBusy={action.isPending}
            >
              {verb}
            </Button>
          </div>
        </div>
      </form>
    </Dialog>
  );
}
