import { mapStrings } from "../json";

const TAG = /\{\{.*?\}\}|\{%.*?%\}/gs;
const PYTHON = /^def main\(/m; // there {{ is an f-string's brace
const QUOTED_OR_PATH = /'[^']*'|"[^"]*"|(?<![\p{L}\p{N}_.]|\|\s*)[\p{L}_][\p{L}\p{N}_.]*/gu;

/** The value with its templates following a change of names, such as llm to agent, or args.id to args.order. */
export function withReferencesRenamed<T>(value: T, names: Map<string, string>): T {
  function follow(path: string): string {
    const found = [...names].find(([old]) => path === old || path.startsWith(`${old}.`));
    return found ? found[1] + path.slice(found[0].length) : path;
  }
  const inTemplate = (text: string) => text.replace(TAG, (tag) => tag.replace(QUOTED_OR_PATH, follow));
  return mapStrings(value, (text) => (PYTHON.test(text) ? text : inTemplate(text))) as T;
}
