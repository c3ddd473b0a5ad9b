// Asks about the most informative pairs, one at a time, from the keyboard.
import { get, send } from "./api.js";
import { comparisonTable, verdict } from "./comparison.js";
import { card, element, eventually, fill, reporting } from "./dom.js";
import { number, plural, when } from "./format.js";

/** Until it is given a name, each browser makes one up, so that no two people share one. */
function reviewerField() {
  const madeUp = `reviewer ${Math.random().toString(36).slice(2, 8)}`;
  const input = element("input", { value: localStorage.getItem("reviewer") ?? madeUp, maxlength: 100 });
  const remember = () => localStorage.setItem("reviewer", (input.value = input.value.trim() || madeUp));
  input.addEventListener("change", remember);
  input.addEventListener("keydown", ({ key }) => key === "Enter" && input.blur());
  remember();
  return input;
}

export function judgeView({ path, tallied, signal }) {
  const [holder, counts, reviewer] = [element("div.judge"), element("span.muted"), reviewerField()];
  const [answered, passed] = [[], new Set()];
  const nameOf = ({ left_id, right_id }) => JSON.stringify([left_id, right_id]);
  let [pair, busy] = [null, true];

  function show(next) {
    pair = next;
    const buttons = actions.map(({ key, label, act, possible }) =>
      element("button", { click: () => alone(act), disabled: possible() ? null : "" }, label, element("kbd", key)),
    );
    const signature = element("label.muted", "Answering as ", reviewer);
    fill(holder, pair ? question(pair) : nothingLeft(), element("div.answers", element("div.row", buttons), signature, counts));
  }
  function count(tally) {
    tallied(tally);
    const conflicts = tally.conflicts > 0 && `, ${plural(tally.conflicts, "conflict")}`;
    fill(counts, `So far: ${number(tally.same)} same, ${number(tally.different)} different`, conflicts);
  }
  async function keep({ left_id, right_id, conflict }, match) {
    const settles = Boolean(conflict) && match !== null;
    count(await send("PUT", `${path}/answers`, { left_id, right_id, match, reviewer: reviewer.value, settles }));
  }
  /** Conflicts come first. */
  async function ask() {
    const conflicts = await get(`${path}/answers/conflicts`, { limit: Math.min(passed.size + 1, 100) }, signal);
    const conflict = conflicts.find((found) => !passed.has(nameOf(found)));
    if (conflict) return show({ ...conflict.comparison, conflict });
    show((await get(`${path}/questions`, { limit: 1, reviewer: reviewer.value }, signal))[0]);
  }
  const answer = (match) => async () => {
    if (pair.conflict && match === null) passed.add(nameOf(pair));
    else {
      await keep(pair, match);
      answered.push(pair);
    }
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
  const pressed = ({ key, target, repeat, ctrlKey, metaKey, altKey }) => {
    if (target === reviewer) return;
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
  const note = pair.conflict ? conflictNote(pair.conflict) : element("p.muted", verdict(pair) + stake);
  return card("Are these the same?", note, comparisonTable(pair));
}

function conflictNote({ reason, answers }) {
  const said = answers.map(({ reviewer, match, time }) =>
    element("li", `${reviewer}: ${match ? "same" : "different"}`, time && `, ${when(time)}`),
  );
  return element("div.conflict", element("p.problem", reason), element("ul", said), element("p.muted", "Your answer settles it."));
}

function nothingLeft() {
  return card("Nothing left to ask", element("p.muted", "Rerun to apply your answers, or download the result."));
}
