/** @jsxImportSource preact */
const PATHS = {
  check: "M4 10.5l4 4 8-9",
  cross: "M5 5l10 10M15 5L5 15",
  clock: "M10 6v4l2.5 2M17 10a7 7 0 1 1-14 0 7 7 0 0 1 14 0",
  dash: "M5 10h10",
  plus: "M10 4v12M4 10h12",
  send: "M10 16V4M5 9l5-5 5 5",
  shield: "M10 2.5l6 2.2v4.8c0 3.8-2.5 6.4-6 8-3.5-1.6-6-4.2-6-8V4.7z",
  spinner: "M17 10a7 7 0 1 1-7-7",
  stop: "M6 6h8v8H6z",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon-${name}`} width="16" height="16" viewBox="0 0 20 20" fill="none" aria-hidden="true">
      <path d={PATHS[name]} stroke="currentColor" stroke-width="1.8" stroke-linecap="round" stroke-linejoin="round" />
    </svg>
  );
}
