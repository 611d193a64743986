// A run played back on the canvas of the release that it ran on.

import { ReactFlowProvider } from "@xyflow/react";
import { ArrowLeft, CircleDashed } from "lucide-react";
import { useEffect, useEffectEvent, useMemo, useState } from "react";
import { Link } from "wouter";
import { t } from "../../shared/phrases";
import { pick } from "../../shared/translations";
import { type Api, useCatalog, useGet } from "../api";
import { Canvas } from "../canvas/Canvas";
import { selecting } from "../canvas/drawing";
import { Editor, EditorContext, NOTHING_TO_FIX, onlySelected } from "../canvas/editor";
import { Glyph } from "../canvas/Glyph";
import { withSkipped } from "../canvas/lights";
import { cost, moment as dateOf } from "../format";
import { NodeOutcome } from "../runs/NodeOutcome";
import { StatusBadge, useTrace } from "../runs/status";
import { StepView } from "../runs/StepView";
import { labelOf, titleOfRow } from "../runs/TraceTree";
import { SearchButton } from "../search/SearchButton";
import "../styles/playback.css";
import { Badge, Empty, Loaded, Note } from "../ui/Feedback";
import { Block, useSettled } from "../ui/Page";
import { lightsAt, type Moment, momentOfNode, momentsOf, roundInWords } from "./moments";
import { PlaybackBar } from "./PlaybackBar";

export function PlaybackPage({ id }: { id: string }) {
  const [trace, release] = [useTrace(id), useGet("/runs/{run_id}/release", { run_id: id }, { gcTime: 0 })];
  return (
    <main className="workbench">
      <Loaded query={trace}>
        {(run) => <Loaded query={release}>{(played) => <Playback trace={run} release={played} />}</Loaded>}
      </Loaded>
    </main>
  );
}

const captionOf = ({ node, step, rounds }: Moment): string =>
  [...rounds.map(roundInWords), titleOfRow(node), step && labelOf(step)[1]].filter(Boolean).join(" · ");

function Playback({ trace, release }: { trace: Api["Trace"]; release: Api["PlayedRelease"] }) {
  const { node_kinds: kinds } = useCatalog();
  const [editor] = useState(() => {
    const draft = { graph: release.graph, check: NOTHING_TO_FIX };
    const viewer = new Editor(draft, new Map(kinds.map((kind) => [kind.kind, kind])), true);
    viewer.set({ firedTrigger: release.trigger });
    return viewer;
  });
  const moments = useMemo(() => momentsOf(trace, editor.state.drawing.wires), [trace, editor]);
  const [wanted, goTo] = useState(0);
  const index = Math.min(wanted, moments.length - 1);
  const [moment, isAtTheEnd] = [moments[index], index === moments.length - 1];

  // The moment's node is the selected one, so that the view follows it. Selecting another goes to that one's moment.
  useEffect(() => {
    const lights = lightsAt(moments, index, trace.status);
    editor.set({ lights: withSkipped(lights, editor.state.drawing, isAtTheEnd && Boolean(trace.finished_at)) });
    editor.show((drawing) => selecting(drawing, [moments[index]?.path ?? ""]));
  }, [editor, moments, index, isAtTheEnd, trace]);
  const onSelected = useEffectEvent((node: string) => {
    const found = node === moment?.path ? -1 : momentOfNode(moments, index, node);
    if (found >= 0) goTo(found);
  });
  useEffect(
    () =>
      editor.store.subscribe((now, before) => {
        const node = onlySelected(now)?.id;
        if (node && node !== onlySelected(before)?.id) onSelected(node);
      }),
    [editor],
  );

  return (
    <EditorContext value={editor}>
      <ReactFlowProvider>
        <Heading trace={trace} name={pick(release.graph.name) || trace.workflow} />
        {moment ? (
          <div className="panels">
            <div className="stage">
              <Canvas tools={release.tools} />
              <PlaybackBar moments={moments} index={index} caption={captionOf(moment)} goTo={goTo} />
            </div>
            <Details trace={trace} moment={moment} isAtTheEnd={isAtTheEnd} />
          </div>
        ) : (
          <div className="doorway">
            <Empty icon={CircleDashed} title={t("This run has not reached any node.")} />
          </div>
        )}
      </ReactFlowProvider>
    </EditorContext>
  );
}

function Heading({ trace, name }: { trace: Api["Trace"]; name: string }) {
  const { release: number, live_release: live } = trace;
  return (
    <div className="toolbar">
      <title>{`${t("Playback")} · ${name} · Callboard`}</title>
      <Link href={`/runs/${trace.id}`} className="button quiet square" aria-label={t("Trace")} title={t("Trace")}>
        <ArrowLeft />
      </Link>
      <h1>{name}</h1>
      <StatusBadge status={trace.status} />
      {number ? <Badge>{t("Release {number}", { number })}</Badge> : <Badge tone="accent">{t("Test")}</Badge>}
      <small className="grow">
        {dateOf(trace.created_at)}
        {number && live && live !== number ? ` · ${t("Release {number} is live now.", { number: live })}` : ""}
      </small>
      <SearchButton isCompact />
      <Link className="button" href={`/workflows/${trace.workflow}`}>
        {t("Open the draft")}
      </Link>
    </div>
  );
}

function Details({ trace, moment, isAtTheEnd }: { trace: Api["Trace"]; moment: Moment; isAtTheEnd: boolean }) {
  const { node, step, rounds, isLast, path } = moment;
  const restedOn = useSettled(step?.id, 120); // so that scrubbing does not ask the server for every step that it passes
  return (
    <aside className="side-panel" aria-label={t("Details")}>
      <div className="panel-head">
        <Glyph kind={node.kind} />
        <h2 className="clipped">{titleOfRow(node)}</h2>
        <small>{cost(step && !isLast ? step : node)}</small>
      </div>
      <div className="panel-body stack" tabIndex={0}>
        {rounds.length > 0 && (
          <div className="row wrap">
            {rounds.map((each) => (
              <Badge key={each.loop}>{roundInWords(each)}</Badge>
            ))}
          </div>
        )}
        {isAtTheEnd && trace.error && <Note tone="bad">{trace.error}</Note>}
        {node.kind === "start" && path === node.id && trace.message && (
          <Block label={t("Message")}>{trace.message}</Block>
        )}
        {step && step.id === restedOn && (
          <StepView key={`${step.id} ${step.seconds}`} run={trace.id} step={step} title={labelOf(step)[1]} />
        )}
        {isLast && <NodeOutcome node={node} />}
        {isAtTheEnd && trace.answer && <Block label={t("Answer")}>{trace.answer}</Block>}
      </div>
    </aside>
  );
}
