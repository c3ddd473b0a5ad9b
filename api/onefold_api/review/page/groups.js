// Pages of clusters or links, with their differences marked and the evidence for one pair.
import { get, send } from "./api.js";
import { evidenceList, verdict } from "./comparison.js";
import { marked, references } from "./differences.js";
import { element, eventually, fill, reporting } from "./dom.js";
import { number, percent, plural } from "./format.js";

const PAGE = 20;
const ORDERS = { doubt: "Least sure first", size: "Largest first", file: "In the file's order" };

export function groupsView(context) {
  const outline = get(`${context.path}/outline`, {}, context.signal);
  return eventually(outline.then((found) => browser(context, found)));
}

function browser(context, outline) {
  const { path, choice: filters, signal } = context;
  const choice = { order: "doubt", search: "", offset: 0, limit: PAGE, ...filters };
  const [list, pager] = [element("div.card.groups.scrolls"), element("div.row")];
  const panel = context.reviewable && element("aside.card");
  let asked = 0;
  async function show(changes) {
    const turn = ++asked;
    Object.assign(choice, { offset: 0 }, changes);
    // Rows that stand alone are of interest only when someone looks for them.
    const page = await get(`${path}/groups`, { min_size: choice.search ? 1 : 2, ...choice }, signal);
    if (turn !== asked) return;
    if (panel) fill(panel, element("h2", "Evidence"), element("p.muted", "Choose a row to see why it is there."));
    fill(list, groupTable(page.groups, outline, panel && ((pair) => fill(panel, evidence(context, pair)))));
    fill(pager, pageButtons(page.total, choice.offset, (offset) => show({ offset })));
    list.querySelector("tbody [tabindex]:last-child")?.click();
  }
  reporting(show)({});
  return [
    element("div.toolbar", controls(context, outline, show), pager),
    element(panel ? "div.split" : "div", list, panel),
    outline.more_columns > 0 && element("p.muted", `The download has ${plural(outline.more_columns, "more column")}.`),
  ];
}

function controls({ path, choice }, { kind }, show) {
  let typing;
  const input = ({ target }) => {
    clearTimeout(typing);
    typing = setTimeout(reporting(show), 150, { search: target.value.trim() });
  };
  const orders = Object.entries(ORDERS).filter(([order]) => kind === "clusters" || order !== "size");
  return element(
    "div.row",
    element("input", { type: "search", placeholder: "Search", "aria-label": "Search", maxlength: 200, input }),
    element(
      "select",
      { "aria-label": "Order", change: ({ target }) => show({ order: target.value }) },
      orders.map(([value, label]) => element("option", { value }, label)),
    ),
    Object.keys(choice).length > 0 && element("a", { href: `#/${path}/results` }, "Clear the chart's filter"),
  );
}

function pageButtons(total, offset, go) {
  const button = (label, to) =>
    element("button", { click: () => go(to), disabled: to < 0 || to >= total ? "" : null }, label);
  const shown = `${number(offset + 1)}–${number(Math.min(offset + PAGE, total))} of ${number(total)}`;
  return total > 0 && [element("span.muted", shown), button("Previous", offset - PAGE), button("Next", offset + PAGE)];
}

function groupTable(groups, { kind, columns }, choose) {
  if (!groups.length) return element("p.muted", `No ${kind} to show.`);
  const head = element("thead", element("tr", [kind === "links" ? "Chance" : "Sure", ...columns].map((name) => element("th", name))));
  return element("table", head, groups.map((group) => groupRows(group, kind, columns, choose)));
}

function groupRows({ name, size, members }, kind, columns, choose) {
  const hidden = size > members.length ? `, of which ${members.length} are shown` : "";
  const title = kind === "links" ? name : `Cluster ${name} · ${plural(size, "row")}${hidden}`;
  const usual = columns.map((column, i) =>
    column.toLowerCase() === "id" ? [] : references(members.map(({ cells }) => cells[i])),
  );
  // A row's evidence is against the surest row, and that one's against the next.
  const rows = members.map((member, place) => {
    const other = members[place ? 0 : 1];
    const cells = member.cells.map((text, i) =>
      element("td", { dir: "auto" }, element("div", { title: text }, marked(text, usual[i][place]))),
    );
    const row = element("tr", element("td", (kind === "clusters" || !place) && score(member.score)), cells);
    if (choose && other) choosable(row, () => choose({ row: member.row, other: other.row }));
    return row;
  });
  const caption = title && element("tr", element("th", { colspan: columns.length + 1, scope: "rowgroup" }, title));
  return element("tbody", caption, rows);
}

const score = (value) => element(value < 0.9 ? "span.tag.doubtful" : "span.tag", percent(value));

function choosable(row, choose) {
  row.tabIndex = 0;
  row.addEventListener("keydown", ({ key }) => key === "Enter" && row.click());
  row.addEventListener("click", () => {
    row.closest("table").querySelector(".chosen")?.classList.remove("chosen");
    row.classList.add("chosen");
    choose();
  });
}

function evidence({ path, tallied, signal }, rows) {
  const shown = get(`${path}/comparison`, rows, signal).then((pair) => {
    const { left_id, right_id } = pair;
    const answer = (match) => async ({ target }) => {
      tallied(await send("PUT", `${path}/answers`, { left_id, right_id, match }));
      for (const button of target.parentNode.children) button.ariaPressed = button === target;
    };
    return [
      element("h2", `${left_id} and ${right_id}`),
      element("p", verdict(pair)),
      evidenceList(pair),
      element("div.row", element("button", { click: answer(true) }, "Same"), element("button", { click: answer(false) }, "Different")),
    ];
  });
  return eventually(shown, "Working out the evidence");
}
