// Asks about the most informative pairs, one at a time, from the keyboard.
import { get, send } from "./api.js";
import { comparisonTable, verdict } from "./comparison.js";
import { card, element, eventually, fill, reporting } from "./dom.js";
import { number, plural } from "./format.js";

export function judgeView({ path, tallied, signal }) {
  const [holder, counts] = [element("div.judge"), element("span.muted")];
  const answered = [];
  let [pair, busy] = [null, true];

  function show(next) {
    pair = next;
    const buttons = actions.map(({ key, label, act, possible }) =>
      element("button", { click: () => alone(act), disabled: possible() ? null : "" }, label, element("kbd", key)),
    );
    fill(holder, pair ? question(pair) : nothingLeft(), element("div.answers", element("div.row", buttons), counts));
  }
  function count(tally) {
    tallied(tally);
    fill(counts, `So far: ${number(tally.same)} same, ${number(tally.different)} different`);
  }
  async function keep({ left_id, right_id }, match) {
    count(await send("PUT", `${path}/answers`, { left_id, right_id, match }));
  }
  const ask = async () => show((await get(`${path}/questions`, { limit: 1 }, signal))[0]);
  const answer = (match) => async () => {
    await keep(pair, match);
    answered.push(pair);
    await ask();
  };
  async function undo() {
    await keep(answered.at(-1), null);
    show(answered.pop());
  }
  /** A key that comes while an answer is on its way was not meant for a pair yet unseen. */
  async function alone(act) {
    if (busy) return;
    busy = true;
    await act().finally(() => (busy = false));
  }

  const asking = () => pair;
  const actions = [
    { key: "Y", label: "Same", act: answer(true), possible: asking },
    { key: "N", label: "Different", act: answer(false), possible: asking },
    { key: "S", label: "Skip", act: answer(null), possible: asking },
    { key: "U", label: "Undo", act: undo, possible: () => answered.length },
  ];
  const pressed = ({ key, repeat, ctrlKey, metaKey, altKey }) => {
    const action = actions.find((action) => action.key === key.toUpperCase());
    if (action?.possible() && !(repeat || ctrlKey || metaKey || altKey)) reporting(alone)(action.act);
  };
  addEventListener("keydown", pressed, { signal });

  const first = Promise.all([get(`${path}/answers`, {}, signal).then(count), ask()]).then(() => {
    busy = false;
    return holder;
  });
  return eventually(first, "Choosing the pairs that will help most");
}

function question(pair) {
  const stake = pair.stake > 1 ? ` Your answer bears on ${plural(pair.stake, "pair")} of rows.` : "";
  return card("Are these the same?", element("p.muted", verdict(pair) + stake), comparisonTable(pair));
}

function nothingLeft() {
  return card("Nothing left to ask", element("p.muted", "Rerun to apply your answers, or download the result."));
}
