import { RotateCcw, SlidersHorizontal, X } from "lucide-react";
import { useEffect, useState, useSyncExternalStore } from "react";
import { Link } from "wouter";
import { drawConversation } from "../../chat/embedding";
import { standingOf } from "../../chat/staff";
import { t } from "../../shared/phrases";
import { type Api, queries, useGet } from "../api";
import { cost } from "../format";
import { PendingCalls } from "../runs/PendingCalls";
import { isMoving } from "../runs/status";
import { Timers } from "../runs/Timers";
import { IconButton } from "../ui/Buttons";
import { Note } from "../ui/Feedback";
import { useSettled } from "../ui/Page";
import { bypassed } from "./drawing";
import { type Light, useEditor, useEditorState } from "./editor";
import { Extras } from "./Extras";
import { pathIn } from "./paths";
import { PlayingStaff } from "./PlayingStaff";
import { type TestClient, usePreactHolder, useTestClient } from "./testClient";

export function TestPanel() {
  const editor = useEditor();
  const client = useTestClient();
  useEffect(() => () => editor.set({ lights: null }), [editor]);
  return (
    <aside className="side-panel test-panel" aria-label={t("Test chat")}>
      {client && <TestChat client={client} />}
    </aside>
  );
}

function TestChat({ client }: { client: TestClient }) {
  const editor = useEditor();
  const settings = useEditorState(({ drawing }) => drawing.settings);
  const inputs = useEditorState(
    ({ drawing }) => drawing.cards.find(({ data }) => data.kind === "start")?.data.config.inputs,
  );
  const [showsExtras, setShowsExtras] = useState(Boolean(inputs));
  const { connection, runs, messages } = useSyncExternalStore(client.subscribe, () => client.state);
  const trace = useLights(client);

  const greeting =
    settings.greeting || t("This chat runs your draft. Nothing is changed anywhere unless you approve the call.");
  const holder = usePreactHolder((element) => drawConversation(element, { ...settings, greeting }, client));
  useEffect(() => holder.current?.querySelector("textarea")?.focus(), [holder]);

  return (
    <>
      <div className="panel-head">
        <h2>{t("Test chat")}</h2>
        {connection === "lost" && <small role="status">{t("Reconnecting…")}</small>}
        {trace && <Link href={`/runs/${trace.id}`}>{t("Trace")}</Link>}
        <IconButton
          icon={SlidersHorizontal}
          label={t("Inputs and user")}
          aria-expanded={showsExtras}
          onClick={() => setShowsExtras(!showsExtras)}
        />
        <IconButton icon={RotateCcw} label={t("New chat")} onClick={() => client.goTo(null)} />
        <IconButton icon={X} label={t("Close")} onClick={() => editor.set({ isTesting: false })} />
      </div>
      <Extras client={client} inputs={inputs} isOpen={showsExtras} />
      {trace?.error && (
        <div className="panel-foot" tabIndex={0}>
          <Note tone="bad">{trace.error}</Note>
        </div>
      )}
      {trace?.pending.some(({ kind, by }) => by || kind === "unknown_outcome") && (
        <div className="panel-foot">
          <PendingCalls trace={trace} />
        </div>
      )}
      {runs.map(({ id, status }) => status === "waiting" && <Timers key={id} className="panel-foot" run={id} isTest />)}
      {client.conversationId && standingOf(messages).isWithStaff && (
        <PlayingStaff conversation={client.conversationId} />
      )}
      <div ref={holder} className="chat" />
    </>
  );
}

/** Each node's row by its path. The nodes of a body have those of its latest round. */
const latestRows = (rows: Api["NodeRow"][], loop = ""): [string, Api["NodeRow"]][] =>
  rows.flatMap((row) => {
    const [path, round] = [pathIn(loop, row.id), row.rounds.findLast(({ nodes }) => nodes.length)];
    return [[path, row], ...latestRows(round?.nodes ?? [], path)];
  });

/** Lights the canvas: states come over the socket as they change, and times and tokens from the trace. */
function useLights(client: TestClient): Api["Trace"] | undefined {
  const editor = useEditor();
  const run = useSyncExternalStore(client.subscribe, () => client.state.runs.at(-1));
  const nodes = useSyncExternalStore(client.subscribe, () => client.nodes);
  const [id = "", status] = [run?.id, run?.status];
  const { data: trace } = useGet("/runs/{run_id}", { run_id: id }, { enabled: Boolean(id) });
  const progress = useSettled(`${status} ${Object.values(nodes).join()}`, 100);

  useEffect(
    () =>
      void queries.cancelQueries({ queryKey: ["/runs/{run_id}"] }).then(() => {
        for (const path of ["/runs/{run_id}", "/runs"]) void queries.invalidateQueries({ queryKey: [path] });
      }),
    [progress],
  );

  useEffect(() => {
    if (!status) return editor.set({ lights: null });
    const lights = new Map<string, Light>();
    const isOver = !isMoving({ status }) && status !== "waiting";
    const { cards, wires } = editor.state.drawing;
    const rows = new Map(latestRows(trace?.nodes ?? []));
    const taken = new Map([...rows].map(([path, row]) => [path, row.port]));
    for (const node of isOver ? cards.map((card) => card.id) : bypassed(wires, taken))
      lights.set(node, { state: "skipped", cost: "" });
    for (const [node, state] of Object.entries(nodes)) {
      const row = rows.get(node);
      const shown = state !== "running" || isMoving({ status }) ? state : isOver ? "stopped" : "waiting";
      lights.set(node, { state: shown, cost: row && state !== "running" ? cost(row) : "", port: row?.port });
    }
    editor.set({ lights });
  }, [editor, nodes, status, trace]);

  return trace;
}
