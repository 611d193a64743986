import { SquareDashed, Trash2, X } from "lucide-react";
import { useMemo } from "react";
import { useShallow } from "zustand/shallow";
import { t } from "../../shared/phrases";
import { useRights } from "../api";
import { inFormWords } from "../forms/findings";
import { SchemaForm } from "../forms/SchemaForm";
import { type Surroundings, SurroundingsContext } from "../forms/surroundings";
import { Translated } from "../forms/Translated";
import { JsonValue } from "../forms/Values";
import { type Fields, fieldsOf, listOf } from "../json";
import { Button, IconButton } from "../ui/Buttons";
import { Note } from "../ui/Feedback";
import { Group, IDENTIFIER, NameInput, Select } from "../ui/Field";
import {
  type Card,
  configured,
  connected,
  earlierThan,
  type Port,
  portsOf,
  renamed,
  selecting,
  takenIn,
  titled,
  without,
} from "./drawing";
import { useEditor, useEditorState } from "./editor";
import { cardsIn } from "./frames";
import { Glyph } from "./Glyph";
import { InsertOnEdge } from "./InsertOnEdge";
import { descriptionOf, titleOf } from "./kinds";
import { formOf } from "./loopForms";
import { withABody } from "./loops";
import { loopOf, nameOf, pathIn } from "./paths";
import { RunAlone } from "./RunAlone";
import { Supplying } from "./Supplying";
import { useVariables } from "./variables";

const LONGEST_TITLE = 200;

export function Inspector({ id, data }: Pick<Card, "id" | "data">) {
  const editor = useEditor();
  const { kinds, isReadOnly } = editor;
  const [kind, loop] = [kinds.get(data.kind), loopOf(id)];
  const schema = useMemo(() => kind && formOf(kind, data, loop), [kind, data, loop]);
  const findings = useEditorState(useShallow(({ check }) => check.findings.filter(({ node }) => node === id)));
  const [inReach, { isAdmin }] = [useVariables(id), useRights()];
  const configure = (config: Fields, field = "") =>
    editor.edit((drawing) => configured(drawing, id, config, kinds), `${id}.${field}`);

  /** The config is read when the tool is saved, as the draft may have changed while its form was open. */
  function attach(field: "tool" | "tools", name: string) {
    const config = editor.state.drawing.cards.find((card) => card.id === id)?.data.config ?? {};
    configure({ ...config, [field]: field === "tool" ? name : [...new Set([...listOf(config.tools), name])] });
  }

  const surroundings: Surroundings = {
    ...inReach,
    config: data.config,
    isReadOnly,
    owner: titleOf({ id, data }),
    openTool: (name) => editor.set({ tool: { name } }),
    makeTool: isAdmin ? (field) => editor.set({ tool: { name: "", then: (name) => attach(field, name) } }) : undefined,
  };

  function faultIn(name: string) {
    if (!IDENTIFIER.test(name)) return t("Use letters, digits and _, as in order_help.");
    return takenIn(editor.state.drawing.cards, loop).includes(name) && t("This name is taken.");
  }

  return (
    <aside className="side-panel" data-kind={data.kind} aria-label={t("Node settings")}>
      <div className="panel-head">
        <Glyph kind={data.kind} />
        <fieldset disabled={isReadOnly} className="row grow">
          <NameInput
            label={t("Node name")}
            value={nameOf(id)}
            faultIn={faultIn}
            onChange={(to) => editor.edit((drawing) => renamed(drawing, new Map([[id, pathIn(loop, to)]])))}
          />
          {data.kind !== "start" && (
            <IconButton
              icon={Trash2}
              label={t("Remove this node")}
              onClick={() => editor.edit((drawing) => without(drawing, [id]))}
            />
          )}
        </fieldset>
        <IconButton icon={X} label={t("Close")} onClick={() => editor.show((drawing) => selecting(drawing, []))} />
      </div>
      <div className="panel-body" tabIndex={isReadOnly ? 0 : -1}>
        <fieldset disabled={isReadOnly} className="stack">
          {kind && <p className="muted">{descriptionOf(kind, Boolean(loop))}</p>}
          {!isReadOnly && <InsertOnEdge id={id} />}
          {data.kind === "missing" && <Supplying id={id} data={data} />}
          <Group label={t("Title on the card")}>
            <Translated
              label={t("Title on the card")}
              mode="plain line"
              placeholder={nameOf(id)}
              maxLength={LONGEST_TITLE}
              value={data.title}
              onChange={(title) =>
                editor.edit((drawing) => titled(drawing, id, title as Card["data"]["title"]), `${id}:title`)
              }
            />
          </Group>
          <SurroundingsContext value={surroundings}>
            {schema ? (
              <SchemaForm isOurs schema={schema} value={data.config} onChange={configure} />
            ) : (
              <JsonValue
                label={t("Node settings")}
                value={data.config}
                onChange={(config) => configure(fieldsOf(config))}
              />
            )}
          </SurroundingsContext>
          {Boolean(kind?.body_names.length) && !data.hasBody && !("body" in data.config) && (
            <div className="row">
              <Button icon={SquareDashed} onClick={() => editor.edit((drawing) => withABody(drawing, id, kinds))}>
                {t("Put nodes inside it")}
              </Button>
            </div>
          )}
          {portsOf(data, kinds).length > 0 && (
            <details>
              <summary>{t("What comes next")}</summary>
              <div className="stack tight">
                {portsOf(data, kinds).map((port) => (
                  <Next key={port} node={id} port={port} />
                ))}
              </div>
            </details>
          )}
          {!isReadOnly && data.kind !== "start" && !loop && <RunAlone node={id} />}
        </fieldset>
      </div>
      {findings.length > 0 && (
        <div className="panel-foot" tabIndex={0}>
          {findings.map(({ text, blocks }) => (
            <Note key={text} tone={blocks ? "bad" : "warn"}>
              {inFormWords(text, kind?.schema)}
            </Note>
          ))}
        </div>
      )}
    </aside>
  );
}

/** Wiring without a mouse. */
function Next(from: Port) {
  const editor = useEditor();
  const wires = useEditorState(({ drawing }) => drawing.wires);
  const own = wires.filter(({ source, data }) => source === from.node && data.port === from.port);
  const barred = new Set([from.node, ...earlierThan(wires, from.node), ...own.map(({ target }) => target)]);
  const targets = useEditorState(
    useShallow(({ drawing }) =>
      cardsIn(drawing.cards, loopOf(from.node))
        .filter(({ id, data }) => !barred.has(id) && data.kind !== "start")
        .map(({ id }) => id),
    ),
  );
  const connect = (target: string) =>
    target === "+" ? editor.set({ palette: { from } }) : editor.edit((drawing) => connected(drawing, from, target));
  return (
    <div className="row wrap">
      <span className="mono grow">{from.port}</span>
      {own.map(({ id, target }) => (
        <span key={id} className="badge">
          {nameOf(target)}
          <IconButton
            icon={X}
            label={t("Disconnect {node}", { node: nameOf(target) })}
            onClick={() => editor.edit((drawing) => without(drawing, [id]))}
          />
        </span>
      ))}
      <Select
        className="narrow"
        label={t("Connect {port} to", { port: from.port })}
        value=""
        options={[
          ["", t("Connect to…")],
          ["+", t("A new node…")],
          ...targets.map((id): [string, string] => [id, nameOf(id)]),
        ]}
        onChange={connect}
      />
    </div>
  );
}
