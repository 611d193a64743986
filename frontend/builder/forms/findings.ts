import { type Fields, fieldsOf, textOf } from "../json";
import { fromServer } from "../words";

/** The server says `cases[0].all[1]: …`. A person reads "Cases 1.2: …". */
export function inFormWords(finding: string, schema: Fields | undefined): string {
  const [, field = "", place = "", rest = ""] = /^(\w+)([\w.[\]]*): (.*)$/s.exec(finding) ?? [];
  const title = textOf(fieldsOf(fieldsOf(schema?.properties)[field]).title);
  const numbers = [...place.matchAll(/\[(\d+)\]/g)].map(([, index]) => Number(index) + 1).join(".");
  const text = title ? `${[fromServer(title), numbers].join(" ").trim()}: ${fromServer(rest)}` : fromServer(finding);
  return text.replace(/ ?[(（]`\w+`[)）]/g, "");
}
