// One job: its progress while it runs, and then its tabs.
import { download, get, pause, send } from "./api.js";
import { card, element, fill } from "./dom.js";
import { baseName, plural, titleOf, took, when } from "./format.js";
import { groupsView } from "./groups.js";
import { judgeView } from "./judge.js";
import { overviewView } from "./overview.js";

const VIEWS = { overview: overviewView, results: groupsView, review: judgeView };

export async function showJob(main, job, tab, choice, signal) {
  document.title = `${titleOf(job)} · Onefold`;
  if (!job.finished) job = await follow(main, job, signal);
  if (job.state !== "done") {
    const reason = element("p.problem", job.error ?? "The job was cancelled.");
    return fill(main, heading(job), card(`This job ${job.state === "failed" ? "failed" : "was stopped"}`, reason));
  }
  const path = `jobs/${job.id}`;
  const reviewable = ["dedupe", "link"].includes(job.spec.job) && "stages" in job.summary;
  const clustered = ["dedupe", "authors", "sources"].includes(job.spec.job);
  const labels = { overview: "Overview", results: clustered ? "Clusters" : "Links" };
  if (reviewable) labels.review = "Review";
  if (!Object.hasOwn(labels, tab)) tab = "overview";

  const rerun = element("span.row");
  const tallied = (tally) => fill(rerun, answerButtons(path, tally));
  // Finding a large table's answers means hashing it, which must not hold up the first view.
  const tally = () => get(`${path}/answers`, {}, signal);
  if (reviewable) get(`${path}/outline`, {}, signal).then(tally).then(tallied, () => {});
  const save = () => download(`${path}/result`, baseName(job.files.output));
  const tabs = Object.entries(labels).map(([name, label]) =>
    element("a", { href: `#/${path}/${name}`, "aria-current": name === tab ? "page" : null }, label),
  );
  fill(
    main,
    heading(job, rerun, element("button", { click: save }, "Download result")),
    element("nav.tabs", tabs),
    VIEWS[tab]({ job, path, reviewable, choice, tallied, signal }),
  );
}

function heading(job, ...actions) {
  const facts = [job.spec.job, job.spec.decisions && "with decisions", when(job.submitted), took(job)];
  const titles = element("div", element("h1", titleOf(job)), element("p.muted", facts.filter(Boolean).join(" · ")));
  return element("div.heading", titles, element("div.row", actions));
}

function answerButtons(path, { same, different, unapplied, conflicts }) {
  const save = () => download(`${path}/decisions`, "decisions.csv");
  const rerun = async ({ target }) => {
    target.disabled = true;
    const job = await send("POST", `${path}/rerun`).finally(() => (target.disabled = false));
    location.hash = `#/jobs/${job.id}`;
  };
  return [
    conflicts > 0 && element("a", { href: `#/${path}/review` }, `${plural(conflicts, "conflict")} to settle`),
    unapplied > 0 && element("button.primary", { click: rerun }, `Rerun with ${plural(unapplied, "new answer")}`),
    same + different > 0 && element("button", { click: save }, "Download decisions"),
  ];
}

async function follow(main, job, signal) {
  const [state, bar, steps] = [element("strong"), element("progress"), element("ol.steps")];
  const cancel = element("button", { click: () => send("DELETE", `jobs/${job.id}`) }, "Cancel");
  fill(main, heading(job, cancel), element("section.card.following", { role: "status" }, state, bar, steps));
  const seen = new Set();
  while (!job.finished) {
    fill(state, job.state === "running" ? "Working" : `Waiting for ${job.waiting_for ?? "a free worker"}`);
    if (job.step) seen.add(job.step);
    fill(steps, [...seen].map((step) => element("li", step)));
    if (job.parts > 1) bar.value = job.done / job.parts;
    else bar.removeAttribute("value");
    await pause(150, signal);
    job = await get(`jobs/${job.id}`, {}, signal);
  }
  return job;
}
