// What a node's templates can read, which node each variable comes from, and its value in the last test.

import { useMemo } from "react";
import { Link } from "wouter";
import { t } from "../../shared/phrases";
import { type Api, useCatalog, useGet } from "../api";
import { ago } from "../format";
import type { Meaning, Surroundings } from "../forms/surroundings";
import { pretty } from "../json";
import { isMoving } from "../runs/status";
import { earlierThan } from "./drawing";
import { useEditor, useEditorState } from "./editor";
import { colorOf, titleOf } from "./kinds";
import { pathsUnder, scopeAt, valueAt } from "./lastTest";
import { ownNames } from "./loopForms";
import { loopsAround, nameOf } from "./paths";

const LONGEST_VALUE = 5000;

/** The latest test of the whole workflow that has come to rest, whoever ran it. */
function useLastTest(): Api["Trace"] | undefined {
  const { data: tests } = useGet("/runs", { workflow: useEditor().slug, source: "test", whole: true });
  const id = tests?.rows.find((run) => !isMoving(run))?.id ?? "";
  return useGet("/runs/{run_id}", { run_id: id }, { enabled: Boolean(id), staleTime: 30_000 }).data;
}

function inWords(value: unknown): string | undefined {
  const text = value === undefined || typeof value === "string" ? value : pretty(value);
  return text && text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}

export function useVariables(id: string): Pick<Surroundings, "variables" | "explain" | "aboutValues"> {
  const [editor, env, trace] = [useEditor(), useCatalog().variables, useLastTest()];
  const wires = useEditorState(({ drawing }) => drawing.wires);
  const outputs = useEditorState(({ check }) => check.outputs);

  return useMemo(() => {
    const { drawing } = editor.state;
    const earlier = [id, ...loopsAround(id)].flatMap((each) => earlierThan(wires, each));
    const scope = trace ? scopeAt(id, trace, drawing.cards, earlier) : {};
    const cards = new Map(drawing.cards.map((card) => [card.id, card]));

    /** The server knows the most about a node's output. Until it has seen the node, the node's kind has to do. */
    function under(source: string): [string, unknown][] {
      const [name, kind] = [nameOf(source), editor.kinds.get(cards.get(source)?.data.kind ?? "")];
      const known = Object.hasOwn(outputs, source) && outputs[source];
      const fields = known ? Object.entries(known) : (kind?.outputs ?? []).map((path) => [path, {}] as const);
      const declared = new Map(fields.map(([path, schema]) => [`${name}.${path}`, schema]));
      const seen = pathsUnder(name, valueAt(scope, name)).filter((path) => !declared.has(path));
      const all = [...declared, ...seen.map((path): [string, unknown] => [path, {}])];
      const placeOf = ([path]: [string, unknown]) =>
        all.findIndex(([first]) => first.split(".")[1] === path.split(".")[1]);
      return seen.length ? all.toSorted((one, other) => placeOf(one) - placeOf(other)) : all; // each output with its fields
    }

    const untyped = (paths: string[]) => Object.fromEntries(paths.map((path) => [path, {}]));
    const own = ownNames(drawing, id, editor.kinds);
    const variables = {
      ...untyped(own.flatMap((name) => [name, ...pathsUnder(name, valueAt(scope, name))])),
      message: {},
      files: { type: "array" },
      ...Object.fromEntries([...earlier, "inputs", "vars", "memory"].flatMap(under)),
      ...untyped(["user.id", ...pathsUnder("user", scope.user), "now", "conversation.id", "conversation.link"]),
      ...untyped(env.map((name) => `env.${name}`)),
    };

    const roots = new Set([...Object.keys(variables).map((path) => path.split(".")[0]), "inputs", "vars", "memory"]);
    function explain(path: string): Meaning | undefined {
      const [root = ""] = path.split(/[.[]/);
      const card = cards.get(earlier.find((each) => nameOf(each) === root) ?? "");
      if (!card && !roots.has(root)) return undefined;
      const node = card && { title: titleOf(card), color: colorOf(card.data.kind) };
      const rest = card ? path.slice(root.length).replace(/^\./, "") : path;
      return { node, rest, value: inWords(valueAt(scope, path)) };
    }

    const aboutValues = trace ? (
      <Link href={`/runs/${trace.id}`}>{t("Values from the last test, {when}", { when: ago(trace.created_at) })}</Link>
    ) : (
      t("After a test, each variable shows its value.")
    );
    return { variables, explain, aboutValues };
  }, [editor, id, wires, outputs, env, trace]);
}
