/** @jsxImportSource preact */
// Most chats show no chart, form, citation, file or Connect card, so the code for each comes only when one is shown.

import { useEffect, useState } from "preact/hooks";
import { t } from "../shared/phrases";
import type { Attachment, ChatClient } from "./client";
import type { ConnectProps } from "./Connections";
import type { DownloadsProps } from "./Files";
import type { FormProps } from "./InputsForm";
import { Markdown } from "./Markdown";
import type { ChartData, Citation } from "./transcript";

/** Undefined until the module has come, and null if it cannot be loaded. */
function useModule<Module>(load: () => Promise<Module>): Module | null | undefined {
  const [loaded, setLoaded] = useState<Module | null>();
  useEffect(() => void load().then(setLoaded, () => setLoaded(null)), [load]);
  return loaded;
}

const loadChart = () => import("./Chart");
const loadForm = () => import("./InputsForm");
const loadCited = () => import("./Cited");
const loadFiles = () => import("./Files");
const loadConnections = () => import("./Connections");

const NOT_LOADED = t("That did not work. Please reload the page and try again.");

/** Until its code has come, or if that fails, the same figures show as a table. */
export function LazyChart({ chart, text }: { chart: ChartData; text: string }) {
  const loaded = useModule(loadChart);
  return loaded ? <loaded.default chart={chart} /> : <Markdown text={text} />;
}

export function LazyForm(props: FormProps) {
  const loaded = useModule(loadForm);
  if (loaded === null) return <p class="problem">{NOT_LOADED}</p>;
  return loaded ? <loaded.InputsForm {...props} /> : null;
}

export function LazyCited(props: { text: string; citations: Citation[] }) {
  const loaded = useModule(loadCited);
  return loaded ? <loaded.Cited {...props} /> : <Markdown text={props.text} />;
}

export function LazyDownloads(props: DownloadsProps) {
  const loaded = useModule(loadFiles);
  if (loaded === null) return <p class="problem">{NOT_LOADED}</p>;
  return loaded ? <loaded.Downloads {...props} /> : null;
}

export function LazyTray(props: { attachments: Attachment[]; client: ChatClient }) {
  const loaded = useModule(loadFiles);
  return loaded ? <loaded.Tray {...props} /> : null;
}

export function LazyConnect(props: ConnectProps) {
  const loaded = useModule(loadConnections);
  if (loaded === null) return <p class="problem">{NOT_LOADED}</p>;
  return loaded ? <loaded.ConnectCard {...props} /> : null;
}

export function LazyAccounts(props: { client: ChatClient }) {
  const loaded = useModule(loadConnections);
  return loaded ? <loaded.Accounts {...props} /> : null;
}

export const attach = (client: ChatClient, files: File[]): void =>
  void loadFiles().then(
    (loaded) => loaded.attach(client, files),
    () => client.update({ refusal: NOT_LOADED }),
  );
