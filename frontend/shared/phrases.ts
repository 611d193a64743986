// Callboard's own words. The English is the key in the catalogue, and tsc refuses one that the catalogue lacks.
// tools/base/phrases.py reads the same catalogue, so what the server says arrives already translated.

import chinese from "../../tools/locale/zh.json";
import { language } from "./language";

export type Phrase = keyof typeof chinese;

const PREFIX = /^[a-z]+::/;

/** A prefix such as "chat::" tells apart two meanings of the same English, and is never shown. */
export function t(phrase: Phrase, values: Record<string, string | number> = {}): string {
  const text: string = (language !== "en" && chinese[phrase]) || phrase.replace(PREFIX, "");
  return text.replace(/\{(\w+)\}/g, (whole, name: string) => String(values[name] ?? whole));
}

/** For a search, which finds a thing by its name in either language. */
export const inEveryLanguage = (phrase: Phrase): string[] => [phrase.replace(PREFIX, ""), chinese[phrase]];
