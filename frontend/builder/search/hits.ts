// What the search can find, and what the page that is open adds to it.

import type { LucideIcon } from "lucide-react";
import { useEffect } from "react";
import { create } from "zustand";
import { inEveryLanguage, type Phrase, t } from "../../shared/phrases";
import { pick } from "../../shared/translations";
import type { Api } from "../api";
import { nameOf } from "../canvas/paths";
import { fieldsOf, textOf } from "../json";
import { type Words, wordsOf } from "../ui/matching";

export interface Hit {
  key: string;
  title: string;
  detail?: string;
  /** An icon, or a kind of node. */
  icon: LucideIcon | string;
  shortcut?: string;
  words: Words;
  /** An address in the builder, or something to do. */
  go: string | (() => void);
}

/** An open canvas has commands of its own, knows its nodes better than the server does, and can show a tool. */
export interface OpenCanvas {
  slug: string;
  commands: Hit[];
  additions: Hit[];
  nodes: Hit[];
  openTool: (name: string) => void;
}

export const useSearch = create<{ isOpen: boolean; readCanvas?: () => OpenCanvas }>(() => ({ isOpen: false }));

/** `read` is called when the search opens. */
export function useSearchableCanvas(read: () => OpenCanvas): void {
  useEffect(() => {
    useSearch.setState({ readCanvas: read });
    return () => useSearch.setState({ readCanvas: undefined });
  }, [read]);
}

/** It is found by its name in either language. */
export const command = (phrase: Phrase, icon: LucideIcon, go: Hit["go"], more: Partial<Hit> = {}): Hit => ({
  key: `${phrase} ${typeof go === "string" ? go : ""}`,
  title: t(phrase),
  icon,
  words: wordsOf(inEveryLanguage(phrase), [more.detail ?? ""]),
  go,
  ...more,
});

export const versionsOf = (text: unknown): string[] =>
  typeof text === "string" ? [text] : Object.values(fieldsOf(text)).map(textOf);

/** It is also found by the tools that it calls, and by its workflow's name. */
export function nodeHit(slug: string, workflow: string, { path, kind, title, tools }: Api["FindableNode"]): Hit {
  return {
    key: `node ${slug} ${path}`,
    title: pick(title).trim() || nameOf(path),
    detail: [workflow, tools.slice(0, 4).join(", ")].filter(Boolean).join(" · "),
    icon: kind,
    words: wordsOf([...versionsOf(title), nameOf(path)], [workflow, ...tools]),
    go: `/workflows/${slug}?node=${encodeURIComponent(path)}`,
  };
}
