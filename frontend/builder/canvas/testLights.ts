import { useEffect, useSyncExternalStore } from "react";
import { type Api, queries, useGet } from "../api";
import { cost } from "../format";
import { isMoving } from "../runs/status";
import { useSettled } from "../ui/Page";
import { useEditor } from "./editor";
import { FOR_A_PERSON, type Lights, withCall, withSkipped } from "./lights";
import { pathIn } from "./paths";
import type { TestClient } from "./testClient";

/** Each node's row by its path. The nodes of a body have those of its latest round. */
const latestRows = (rows: Api["NodeRow"][], loop = ""): [string, Api["NodeRow"]][] =>
  rows.flatMap((row) => {
    const [path, round] = [pathIn(loop, row.id), row.rounds.findLast(({ nodes }) => nodes.length)];
    return [[path, row], ...latestRows(round?.nodes ?? [], path)];
  });

/** Lights the canvas: states come over the socket as they change, and times and tokens from the trace. */
export function useLights(client: TestClient): Api["Trace"] | undefined {
  const editor = useEditor();
  const run = useSyncExternalStore(client.subscribe, () => client.state.runs.at(-1));
  const nodes = useSyncExternalStore(client.subscribe, () => client.nodes);
  const [id = "", status] = [run?.id, run?.status];
  const { data: trace } = useGet("/runs/{run_id}", { run_id: id }, { enabled: Boolean(id) });
  const progress = useSettled(`${status} ${Object.values(nodes).join()}`, 100);
  // The run changes with every word that a model writes, which should not draw the canvas again.
  const callStates = client.calls.map(({ state }) => state).join();

  useEffect(
    () =>
      void queries.cancelQueries({ queryKey: ["/runs/{run_id}"] }).then(() => {
        for (const path of ["/runs/{run_id}", "/runs"]) void queries.invalidateQueries({ queryKey: [path] });
      }),
    [progress],
  );

  useEffect(() => {
    if (!status) return editor.set({ lights: null });
    const lights: Lights = new Map();
    const isOver = !isMoving({ status }) && status !== "waiting";
    const rows = new Map(latestRows(trace?.nodes ?? []));
    for (const [node, state] of Object.entries(nodes)) {
      const row = rows.get(node);
      const shown = state !== "running" || isMoving({ status }) ? state : isOver ? "stopped" : "waiting";
      lights.set(node, { state: shown, cost: row && state !== "running" ? cost(row) : "", port: row?.port });
    }
    // The socket tells of a call once it is sent. One that waits for its approval is found in the trace.
    const awaited = [...(status === "waiting" ? rows : [])].flatMap(([node, { steps }]) =>
      steps
        .filter(({ kind, seconds }) => FOR_A_PERSON.includes(kind) && seconds === null)
        .map(({ tool }) => ({ node, tool: tool ?? "", state: "waiting" as const })),
    );
    for (const { node, tool, state } of [...client.calls, ...awaited]) {
      const light = lights.get(node);
      if (light) lights.set(node, withCall(light, tool, state === "unsent" ? "stopped" : state));
    }
    editor.set({ lights: withSkipped(lights, editor.state.drawing, isOver) });
  }, [editor, client, nodes, status, trace, callStates]);

  return trace;
}
