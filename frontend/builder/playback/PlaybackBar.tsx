import { ChevronLeft, ChevronRight, Pause, Play, SkipBack, SkipForward } from "lucide-react";
import { useEffect, useEffectEvent, useMemo, useState } from "react";
import { t } from "../../shared/phrases";
import { IconButton } from "../ui/Buttons";
import { Select } from "../ui/Field";
import { type Moment, roundFrom } from "./moments";

// Every moment is shown equally long: in real time, most would pass in a millisecond, and a wait in days.
const MOMENT_MS = 900;
const SPEEDS = ["1", "2", "4", "16"];

interface Props {
  moments: Moment[];
  index: number;
  /** What happens at this moment, in words. */
  caption: string;
  goTo: (index: number) => void;
}

export function PlaybackBar({ moments, index, caption, goTo }: Props) {
  const [[wantsToPlay, setPlaying], [speed, setSpeed]] = [useState(false), useState("1")];
  const last = moments.length - 1;
  const isPlaying = wantsToPlay && index < last;
  const hasRounds = useMemo(() => moments.some(({ rounds }) => rounds.length), [moments]);

  const advance = useEffectEvent(() => {
    setPlaying(index + 1 < last);
    goTo(index + 1);
  });
  useEffect(() => {
    if (!isPlaying) return;
    const timer = setTimeout(advance, MOMENT_MS / Number(speed));
    return () => clearTimeout(timer);
  }, [isPlaying, index, speed]);

  function stopAt(wanted: number) {
    setPlaying(false);
    goTo(Math.min(Math.max(wanted, 0), last));
  }

  function playOrPause() {
    if (index === last) goTo(0);
    setPlaying(!isPlaying);
  }

  const toRound = (direction: 1 | -1) => stopAt(roundFrom(moments, index, direction) ?? (direction > 0 ? last : 0));

  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const { key, shiftKey, target } = event;
    const isOn = (selector: string) => target instanceof Element && target.closest(selector);
    const step = (direction: 1 | -1) => (shiftKey ? toRound(direction) : stopAt(index + direction));
    const action = {
      " ": playOrPause,
      ArrowLeft: () => step(-1),
      ArrowRight: () => step(1),
      Home: () => stopAt(0),
      End: () => stopAt(last),
    }[key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || isOn("dialog, select, pre, .side-panel")) return;
    if (key === " " && isOn("button, a")) return;
    event.preventDefault();
    event.stopPropagation(); // or a card that has the focus would take Space as its own
    action();
  });
  useEffect(() => {
    const listening = new AbortController();
    document.addEventListener("keydown", onKeyDown, { signal: listening.signal, capture: true });
    return () => listening.abort();
  }, []);

  const button = (icon: typeof Play, label: string, keys: string, onClick: () => void) => (
    <IconButton icon={icon} label={label} title={`${label} (${keys})`} data-repeats onClick={onClick} />
  );
  return (
    <div className="playback-bar" role="group" aria-label={t("Playback")}>
      <div className="row">
        {hasRounds && button(SkipBack, t("Previous round"), "Shift ←", () => toRound(-1))}
        {button(ChevronLeft, t("Previous step"), "←", () => stopAt(index - 1))}
        {button(isPlaying ? Pause : Play, isPlaying ? t("playback::Pause") : t("Play"), t("Space"), playOrPause)}
        {button(ChevronRight, t("Next step"), "→", () => stopAt(index + 1))}
        {hasRounds && button(SkipForward, t("Next round"), "Shift →", () => toRound(1))}
      </div>
      <input
        type="range"
        aria-label={t("Position in the run")}
        aria-valuetext={caption}
        min={0}
        max={last}
        value={index}
        onChange={({ target }) => stopAt(Number(target.value))}
      />
      <small>{`${index + 1} / ${moments.length}`}</small>
      <Select
        label={t("Speed")}
        value={speed}
        options={SPEEDS.map((each): [string, string] => [each, `${each}×`])}
        onChange={setSpeed}
      />
      <p className="unseen" role="status">
        {isPlaying ? "" : caption}
      </p>
    </div>
  );
}
