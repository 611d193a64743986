/** @jsxImportSource preact */
// Draws Markdown as elements, never as HTML. Raw HTML shows as text, and an image is not loaded: its address could
// carry the conversation to another site.

import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";

export function Markdown({ text }: { text: string }) {
  return useMemo(() => <div class="markdown">{drawAll(Lexer.lex(text, { gfm: true, breaks: true }))}</div>, [text]);
}

/** Without the marks, which a screen reader would spell out. */
export const plainText = (text: string): string =>
  text
    .replace(/!?\[([^\]]*)\]\([^)]*\)/g, "$1")
    .replace(/[*`#|]+|^[-: |]{3,}$/gm, " ")
    .replace(/ +/g, " ")
    .trim();

const drawAll = (tokens: Token[]): ComponentChildren => tokens.map((token) => draw(token as MarkedToken));

function draw(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "paragraph":
      return <p>{drawAll(token.tokens)}</p>;
    case "heading":
      return h(`h${Math.min(token.depth + 1, 6)}`, null, drawAll(token.tokens));
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return h(token.type, null, drawAll(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "codespan":
      return <code>{token.text}</code>;
    case "code":
      return (
        <pre tabIndex={0}>
          <code>{token.text}</code>
        </pre>
      );
    case "list": {
      const items = token.items.map((item) => <li>{drawAll(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return <Table table={token} />;
    case "link":
      return /^(https?:\/\/|mailto:)/i.test(token.href) ? (
        <a href={decoded(token.href)} target="_blank" rel="noopener noreferrer">
          {drawAll(token.tokens)}
        </a>
      ) : (
        drawAll(token.tokens)
      );
    case "text":
      return token.tokens ? drawAll(token.tokens) : decoded(token.text);
    case "image":
    case "escape":
      return token.text;
    case "space":
    case "def":
      return null;
    default:
      return token.raw;
  }
}

function Table({ table }: { table: Tokens.Table }) {
  const row = (cells: Tokens.TableCell[]) => (
    <tr>{cells.map((cell) => h(cell.header ? "th" : "td", { class: cell.align ?? "left" }, drawAll(cell.tokens)))}</tr>
  );
  return (
    <div class="table" tabIndex={0}>
      <table>
        <thead>{row(table.header)}</thead>
        <tbody>{table.rows.map(row)}</tbody>
      </table>
    </div>
  );
}

const decoded = (text: string): string =>
  text.replace(/&#?\w+;/g, (entity) => new DOMParser().parseFromString(entity, "text/html").body.textContent || " ");
