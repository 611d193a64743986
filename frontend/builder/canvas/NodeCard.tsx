import { Handle, type NodeProps, Position, useUpdateNodeInternals } from "@xyflow/react";
import { CircleAlert, Plus, TriangleAlert } from "lucide-react";
import { memo, useEffect, useRef } from "react";
import { useShallow } from "zustand/shallow";
import { t } from "../../shared/phrases";
import { inFormWords } from "../forms/findings";
import { IconButton } from "../ui/Buttons";
import { type Card, handleOf, portsOf } from "./drawing";
import { useEditor, useEditorState } from "./editor";
import { cardsIn } from "./frames";
import { Glyph } from "./Glyph";
import { HangingTools, OwnToolMark } from "./HangingTools";
import { summaryOf, titleOf } from "./kinds";
import { LightIcon, STATES } from "./lights";
import { lastPortIn } from "./loops";
import { loopOf, nameOf } from "./paths";
import { StartTriggers } from "./StartTriggers";

function Body({ id, data }: Pick<Card, "id" | "data">) {
  const editor = useEditor();
  const kind = editor.kinds.get(data.kind);
  const finding = useEditorState(useShallow(({ check }) => check.findings.find(({ node }) => node === id)));
  const light = useEditorState(useShallow(({ lights }) => lights?.get(id)));
  const [ports, title] = [portsOf(data, editor.kinds), titleOf({ id, data })];
  useMeasuredAgain(id, JSON.stringify(ports));

  const exit = (port: string) => <Handle type="source" position={Position.Right} id={handleOf(port)} />;
  return (
    <>
      <div className={`node ${data.hasBody ? "loop" : ""} ${light?.state ?? ""}`}>
        {data.hasBody && <div className="frame" />}
        {light && (
          <p className="node-light">
            <LightIcon state={light.state} />
            <span className={light.cost || light.state === "skipped" ? "unseen" : ""}>{t(STATES[light.state])}</span>
            <span className="clipped">{[light.round, light.cost].filter(Boolean).join(" · ")}</span>
          </p>
        )}
        <div className="node-head">
          {data.kind === "start" && !loopOf(id) && <StartTriggers />}
          {data.kind !== "start" && <Handle type="target" position={Position.Left} isConnectableStart={false} />}
          <Glyph kind={data.kind} />
          <div className="grow">
            <strong title={title === nameOf(id) ? title : `${title} (${nameOf(id)})`}>{title}</strong>
            <p className="node-summary">
              <span className="clipped">{summaryOf(data, kind, Boolean(loopOf(id)))}</span>
              {Boolean(data.config.tool) && <OwnToolMark {...data} />}
            </p>
          </div>
          {data.hasBody && !editor.isReadOnly && <AddInside loop={id} />}
          {ports.includes("out") && exit("out")}
        </div>
        {ports
          .filter((port) => port !== "out")
          .map((port) => (
            <div key={port} className="port">
              <span className="clipped">{port}</span>
              {exit(port)}
            </div>
          ))}
        {finding && (
          <p className={`node-finding ${finding.blocks ? "bad" : "warn"}`}>
            {finding.blocks ? <CircleAlert /> : <TriangleAlert />}
            <span>{inFormWords(finding.text, kind?.schema)}</span>
          </p>
        )}
      </div>
      {data.kind === "llm" && <HangingTools data={data} called={light?.tools} />}
    </>
  );
}

function AddInside({ loop }: { loop: string }) {
  const editor = useEditor();
  function open() {
    const { drawing } = editor.state;
    const start = cardsIn(drawing.cards, loop).find(({ data }) => data.kind === "start");
    editor.set({ palette: { from: lastPortIn(drawing, loop) ?? (start && { node: start.id, port: "out" }) } });
  }
  return (
    <span className="nodrag">
      <IconButton icon={Plus} label={t("Add a node to {loop}", { loop: nameOf(loop) })} onClick={open} />
    </span>
  );
}

/** React Flow measures a card's handles when its size changes, which a renamed port does not do. */
function useMeasuredAgain(id: string, ports: string): void {
  const measure = useUpdateNodeInternals();
  const measured = useRef(ports);
  useEffect(() => {
    if (measured.current !== ports) measure(id);
    measured.current = ports;
  }, [id, ports, measure]);
}

const StillBody = memo(Body); // a drag changes a node's props in every frame

export const NodeCard = ({ id, data }: NodeProps<Card>) => <StillBody id={id} data={data} />;
