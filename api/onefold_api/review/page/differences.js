import { element } from "./dom.js";

// A run of letters or of digits, or one Chinese or Japanese character.
const WORD = /(\p{sc=Han}|(?:(?!\p{sc=Han})[\p{L}\p{M}])+|\p{N}+)/u;

const wordsOf = (text) => text.toLowerCase().split(WORD).filter((_, i) => i % 2);

/** The text, with the words marked that `other` lacks. Case and punctuation are no difference. */
export function marked(text, other) {
  if (!text) return element("span.missing", { title: "empty" }, "–");
  const known = wordsOf(other ?? "");
  if (!other || known.join("") === wordsOf(text).join("")) return text;
  const parts = text.split(WORD);
  const lacking = (i) => i in parts && !known.includes(parts[i].toLowerCase());
  const runs = [];
  parts.forEach((part, i) => {
    const differs = i % 2 ? lacking(i) : lacking(i - 1) && lacking(i + 1);
    if (runs.at(-1)?.differs === differs) runs.at(-1).text += part;
    else runs.push({ differs, text: part });
  });
  return runs.map((run) => (run.differs ? element("mark", run.text) : run.text));
}

/** What each cell of a column is compared with: the commonest value, or of two cells the other. */
export function references(cells) {
  if (cells.length === 2) return cells.toReversed();
  const alike = Map.groupBy(cells.filter(Boolean), (text) => wordsOf(text).join(""));
  const [commonest] = [...alike.values()].sort((one, other) => other.length - one.length);
  return cells.map(() => commonest?.[0]);
}
