// What the job found, and how it read its input.
import { get } from "./api.js";
import { histogram } from "./charts.js";
import { card, element, eventually } from "./dom.js";
import { number, percent } from "./format.js";

const UNUSED = /^(id$|ignored|empty|not in)|, unused:/;

export function overviewView({ job: { summary }, path, reviewable, signal }) {
  const outline = get(`${path}/outline`, {}, signal);
  const results = (choice) => {
    const given = Object.entries(choice).filter(([, value]) => value != null);
    return `#/${path}/results?${new URLSearchParams(given)}`;
  };
  const scores = reviewable && get(`${path}/scores`, {}, signal).then(pairChart);
  return [
    element("dl.figures", Object.entries(summary.counts ?? {}).map(figure)),
    [summary.verdict, ...(summary.warnings ?? []), ...(summary.notes ?? [])]
      .filter(Boolean)
      .map((note) => element("p.note", note)),
    element(
      "div.grid",
      eventually(outline.then((found) => resultCharts(found, results))),
      scores && card("Pairs by their chance of a match", eventually(scores, "Working out the evidence")),
      summary.columns && card("How the columns were read", readings(summary.columns)),
    ),
  ];
}

function figure([label, value]) {
  return element("div", element("dt", label), element("dd", Number.isInteger(value) ? number(value) : `${value}`));
}

const SCORES = {
  name: (bar) => `${percent(bar.low)} to ${percent(bar.high ?? 1)}`,
  tick: (bar) => (Math.round(bar.low * 100) % 25 ? "" : percent(bar.low)),
};

function resultCharts({ kind, scores, sizes }, results) {
  const range = ({ low, high }) => (!high ? `${low}+` : high - low > 1 ? `${low}–${high - 1}` : `${low}`);
  const bySize = histogram(sizes, {
    name: (bar) => `Clusters of size ${range(bar)}`,
    tick: range,
    link: (bar) => results({ min_size: bar.low, below_size: bar.high }),
  });
  const byScore = histogram(scores, {
    ...SCORES,
    tone: (bar) => (bar.low < 0.9 ? "doubtful" : "sure"),
    link: (bar) => results({ min_size: 1, min_score: bar.low, below_score: bar.high }),
  });
  const hint = () => element("p.muted.small", `Log scale. Click a bar to see its ${kind}.`);
  if (kind === "links") return card("Links by probability", byScore, hint());
  return [card("Clusters by size", bySize, hint()), card("Clusters by their least sure row", byScore, hint())];
}

function pairChart(bars) {
  const tone = (bar) => (bar.low < 0.1 ? "unlikely" : bar.low < 0.9 ? "doubtful" : "sure");
  return [histogram(bars, { ...SCORES, tone }), element("p.muted.small", "Log scale. Pairs below 1% are left out.")];
}

function readings(columns) {
  const reading = ([name, type]) =>
    element("div", element("dt", name), element("dd", element(UNUSED.test(type) ? "span.tag.unused" : "span.tag", type)));
  return element("dl.readings", Object.entries(columns).map(reading));
}
