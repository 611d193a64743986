// The English text is the key. tsc refuses one that zh.json lacks.

import { language } from "../../shared/language";
import serverInChinese from "./server.zh.json";
import { translator } from "./translator";
import chinese from "./zh.json";

export type Phrase = keyof typeof chinese;

export function t(phrase: Phrase, values: Record<string, string | number> = {}): string {
  const text: string = language === "en" ? phrase : chinese[phrase];
  return text.replace(/\{(\w+)\}/g, (whole, name: string) => String(values[name] ?? whole));
}

/** The server speaks English. What it says is matched against its known messages, and is otherwise left as it is. */
export const fromServer: (message: string) => string =
  language === "en" ? (message) => message : translator(serverInChinese);
