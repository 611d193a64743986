import { useSyncExternalStore } from "react";
import { t } from "../../shared/phrases";
import { moment } from "../format";
import { waitOf } from "./wording";

const TICK_MS = 10_000;
const LONG_WAIT_MINUTES = 10;

function tick(onTick: () => void) {
  const timer = setInterval(onTick, TICK_MS);
  return () => clearInterval(timer);
}

/** How long something has waited. It counts on by itself. */
export function Waited({ since }: { since: string }) {
  const minutes = useSyncExternalStore(tick, () => Math.floor((Date.now() - Date.parse(since)) / 60_000));
  return (
    <time
      className={minutes >= LONG_WAIT_MINUTES ? "waited warn" : "waited"}
      dateTime={since}
      title={t("Waiting since {time}", { time: moment(since) })}
    >
      {waitOf(minutes)}
    </time>
  );
}
