import { type Card, type Drawing, drawingOf, type Graph, type Kinds } from "../canvas/drawing";
import { boxesIn, boxOf, GAP, isPlaced } from "../canvas/frames";
import { clearOf, withEveryCardPlaced } from "../canvas/layout";
import { loopOf } from "../canvas/paths";

/** A proposal as a drawing. What is on the canvas stays where it is, and a new node goes after one that leads to it. */
export function drawingOfProposal(graph: Graph, kinds: Kinds, present?: Drawing): Drawing {
  const places = new Map(present?.cards.map(({ id, position }) => [id, position]));
  const proposed = drawingOf(graph);
  const drawing = {
    ...proposed,
    cards: proposed.cards.map((card) => ({ ...card, position: places.get(card.id) ?? card.position })),
    notes: present?.notes ?? proposed.notes,
  };
  return withEveryCardPlaced(places.size > 1 ? withNewCardsBeside(drawing, kinds) : afresh(drawing), kinds);
}

const afresh = (drawing: Drawing): Drawing => ({
  ...drawing,
  cards: drawing.cards.map((card) => ({ ...card, position: { x: NaN, y: NaN } })),
});

/** A loop and its body are left to the layout, which knows the size of its frame. */
function withNewCardsBeside(drawing: Drawing, kinds: Kinds): Drawing {
  const cards = new Map(drawing.cards.map((card) => [card.id, card]));
  const sources = drawing.cards.filter(isPlaced);
  for (const source of sources) {
    for (const { target } of drawing.wires.filter((wire) => wire.source === source.id)) {
      const card = cards.get(target);
      if (!card || isPlaced(card) || card.data.hasBody || source.data.hasBody || loopOf(target)) continue;
      const taken = boxesIn({ ...drawing, cards: sources }, kinds);
      const wanted = { x: source.position.x + boxOf(source, kinds).width + GAP.x, y: source.position.y };
      const placed: Card = { ...card, position: clearOf(taken, wanted, boxOf(card, kinds)) };
      cards.set(target, placed);
      sources.push(placed);
    }
  }
  return { ...drawing, cards: [...cards.values()] };
}
