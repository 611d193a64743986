// How a node's form, and the names that its templates can read, depend on loops.

import { t } from "../../shared/phrases";
import type { Api } from "../api";
import { changed, type Fields, fieldsOf } from "../json";
import type { Card, Drawing, Kinds } from "./drawing";
import { cardsIn } from "./frames";
import { loopsAround } from "./paths";

/** A body is edited on the canvas, and takes the place of a tool. Its start takes no inputs. */
export function formOf({ schema }: Api["Kind"], { kind, config, hasBody }: Card["data"], loop: string): Fields {
  const unwanted = ["body", ...(hasBody ? ["tool", "arguments", "confirm"] : []), ...(loop ? ["inputs"] : [])];
  const hidden = unwanted.filter((name) => !(name in config)).map((name) => [name, undefined]);
  const properties = changed(fieldsOf(schema.properties), Object.fromEntries(hidden));
  if (loop && kind === "end")
    properties.output = { ...fieldsOf(properties.output), description: t("The loop gathers it under results.") };
  // Instructions are edited most, and would be out of sight under the list of tools.
  const first = kind === "llm" && { model: properties.model, system: properties.system };
  return { ...schema, properties: { ...first, ...properties } };
}

/** The names that a node's own kind and the loops around it give. A round's result has the fields of its end nodes. */
export function ownNames({ cards }: Drawing, id: string, kinds: Kinds): string[] {
  const dataOf = (path: string) => cards.find((card) => card.id === path)?.data;
  function withFields(names: string[] = [], loop: string): string[] {
    const ends = cardsIn(cards, loop).filter(({ data }) => data.kind === "end");
    const fields = ends.flatMap(({ data }) => Object.keys(fieldsOf(data.config.output)));
    const isAResult = (name: string) => name === "result" || name === "previous";
    return names.flatMap((name) => [name, ...(isAResult(name) ? fields.map((field) => `${name}.${field}`) : [])]);
  }
  const { kind = "", hasBody } = dataOf(id) ?? {};

  return [
    ...withFields(hasBody && kind === "each" ? [] : kinds.get(kind)?.own_names, id),
    ...loopsAround(id).flatMap((loop) => withFields(kinds.get(dataOf(loop)?.kind ?? "")?.body_names, loop)),
  ];
}
