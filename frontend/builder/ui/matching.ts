// How typed words find things, in the search, the palette and the list of variables.

/** What a thing is found by. Its names count for more than its other words. */
export interface Words {
  names: string[];
  rest: string;
}

/** Case, accents and full-width letters make no difference, and get_order is the two words "get order". */
const plain = (text: string) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .replace(/[\s_./-]+/g, " ")
    .trim();

export const wordsOf = (names: string[], rest: string[] = []): Words => ({
  names: names.map(plain),
  rest: plain(rest.join(" ")),
});

const NO_MATCH = 5;

function rankOf({ names, rest }: Words, typed: string, terms: string[]): number {
  const isInAName = (term: string) => names.some((name) => name.includes(term));
  if (!terms.every((term) => isInAName(term) || rest.includes(term))) return NO_MATCH;
  if (names.includes(typed)) return 0;
  if (names.some((name) => name.startsWith(typed))) return 1;
  return terms.every(isInAName) ? 2 : terms.some(isInAName) ? 3 : 4;
}

export interface Group<Item> {
  title: string;
  items: Item[];
}

/** Keeps the items that have every typed word. The best item leads its group, and its group leads the others. */
export function matching<Item extends { words: Words }>(groups: Group<Item>[], search: string): Group<Item>[] {
  const typed = plain(search);
  if (!typed) return groups.filter(({ items }) => items.length);
  const terms = typed.split(" ");
  const ranked = groups.map(({ title, items }) => {
    const found = items
      .map((item) => ({ item, rank: rankOf(item.words, typed, terms) }))
      .filter(({ rank }) => rank < NO_MATCH)
      .sort((one, other) => one.rank - other.rank);
    return { title, items: found.map(({ item }) => item), best: found[0]?.rank ?? NO_MATCH };
  });
  return ranked.filter(({ items }) => items.length).sort((one, other) => one.best - other.best);
}
