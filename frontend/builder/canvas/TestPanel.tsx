import { RotateCcw, SlidersHorizontal, X } from "lucide-react";
import { useEffect, useState, useSyncExternalStore } from "react";
import { Link } from "wouter";
import { drawConversation } from "../../chat/embedding";
import { standingOf } from "../../chat/staff";
import { t } from "../../shared/phrases";
import { PendingCalls } from "../runs/PendingCalls";
import { Timers } from "../runs/Timers";
import { IconButton } from "../ui/Buttons";
import { Note } from "../ui/Feedback";
import { useEditor, useEditorState } from "./editor";
import { Extras } from "./Extras";
import { PlayingStaff } from "./PlayingStaff";
import { type TestClient, usePreactHolder, useTestClient } from "./testClient";
import { useLights } from "./testLights";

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
