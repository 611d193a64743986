import { type ReactNode, useLayoutEffect, useRef } from "react";
import { t } from "../../shared/phrases";

const NEAR_THE_END = 60;

/** Stays at its end as it grows, unless the reader has scrolled up. `first` changes when earlier entries are added. */
export function Scroller({ first, children }: { first?: string; children: ReactNode }) {
  const outer = useRef<HTMLDivElement>(null);
  const inner = useRef<HTMLDivElement>(null);
  const fromTheEnd = useRef(0);
  const height = useRef(0);

  useLayoutEffect(() => {
    const [box, content] = [outer.current, inner.current];
    if (!box || !content) return;
    const observer = new ResizeObserver(() => {
      if (fromTheEnd.current < NEAR_THE_END) box.scrollTop = box.scrollHeight;
      height.current = box.scrollHeight - box.clientHeight;
    });
    observer.observe(box);
    observer.observe(content);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    const box = outer.current;
    if (box) box.scrollTop = box.scrollHeight - box.clientHeight - fromTheEnd.current;
  }, [first]);

  return (
    <div
      ref={outer}
      className="inbox-scroller"
      role="group"
      aria-label={t("Messages")}
      tabIndex={0}
      onScroll={({ currentTarget: box }) => {
        // The browser also scrolls when the size changes, which is not the reader leaving the end.
        const end = box.scrollHeight - box.clientHeight;
        if (end === height.current) fromTheEnd.current = end - box.scrollTop;
      }}
    >
      <div ref={inner}>{children}</div>
    </div>
  );
}
