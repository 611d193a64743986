const LONGEST = 600; // matching takes more than linear time

/**
 * In a key, {} stands for a name or a value, and {+} for a further message. In a translation they are {0}, {1} and so on.
 * A message of several lines, or of parts joined by semicolons, is translated piece by piece.
 */
export function translator(translations: Record<string, string>): (message: string) => string {
  const blanks = /\{\+?\}/g;
  const patterns = Object.entries(translations)
    .filter(([english]) => english.match(blanks))
    .sort(([one], [other]) => other.replace(blanks, "").length - one.replace(blanks, "").length)
    .map(([english, translation]) => {
      const fixed = english.split(blanks).map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
      return { pattern: new RegExp(`^${fixed.join("(.*?)")}$`), kinds: english.match(blanks) ?? [], translation };
    });

  function piece(text: string): string {
    if (Object.hasOwn(translations, text)) return translations[text] ?? text;
    for (const { pattern, kinds, translation } of text.length > LONGEST ? [] : patterns) {
      const found = pattern.exec(text);
      if (!found) continue;
      const parts = found.slice(1).map((part, index) => (kinds[index] === "{+}" ? line(part) : part));
      return translation.replace(/\{(\d)\}/g, (_, index: string) => parts[Number(index)] ?? "");
    }
    return text;
  }

  const line = (text: string): string => text.split("; ").map(piece).join("; ");

  return (message) => message.replace(/^(- )?(.+)$/gm, (_, bullet = "", text: string) => bullet + line(text));
}
