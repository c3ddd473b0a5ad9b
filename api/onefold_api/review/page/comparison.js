// Two rows side by side, with a chart of what each field says.
import { balance } from "./charts.js";
import { marked } from "./differences.js";
import { element, table } from "./dom.js";
import { percent } from "./format.js";

// Weights are log odds. Below this, a bar does not fill its half.
const STRONG = 4;

export function comparisonTable({ left_id, right_id, fields, others }) {
  const chart = evidenceChart(fields);
  const row = (kind) => (field) =>
    element(
      kind,
      element("th", { scope: "row" }, field.field),
      element("td", { dir: "auto" }, marked(field.one, field.other)),
      element("td", { dir: "auto" }, marked(field.other, field.one)),
      element("td", chart.bar(field)),
    );
  const rows = [fields.filter(telling).map(row("tr")), others.map(row("tr.unused"))];
  return element("div.comparison", table(["", left_id, right_id, chart.title], rows), hintOf(chart));
}

export function evidenceList({ fields }) {
  const chart = evidenceChart(fields);
  const line = (field) => element("div", element("dt", field.field), element("dd", chart.bar(field)));
  return [element("p.muted.small", chart.title), element("dl.weights", fields.filter(telling).map(line)), hintOf(chart)];
}

export function verdict({ matched, probability }) {
  const overruled = matched !== probability >= 0.5 ? ", as other rows or answers decide" : "";
  return `${matched ? "Together" : "Apart"} in this result${overruled}. On its own, the pair is ${percent(probability)} likely to match.`;
}

const hintOf = ({ hint }) => hint && element("p.muted.small", hint);

const telling = (field) => field.one || field.other || field.weight;

/** A matcher that cannot weigh its fields still has their similarities. */
function evidenceChart(fields) {
  if (fields.every(({ weight }) => weight === null)) {
    const bar = ({ similarity }) => similarity !== null && balance(2 * Math.min(similarity, 1) - 1, percent(similarity));
    return { title: "Similarity", bar };
  }
  const scale = Math.max(STRONG, ...fields.map(({ weight }) => Math.abs(weight)));
  const signed = (weight) => `${weight < 0 ? "−" : "+"}${Math.abs(weight).toFixed(1)}`;
  const bar = ({ weight }) => weight !== null && balance(weight / scale, Math.abs(weight) < 0.05 ? "" : signed(weight));
  const hint = "A field weighs little if it would agree anyway, as an address does for relatives.";
  return { title: "Evidence against and for", hint, bar };
}
