// Starts a job from dropped files, and lists the jobs and the workers.
import { get, pause, send, upload } from "./api.js";
import { card, element, fill, reporting, table } from "./dom.js";
import { plural, titleOf, took, when } from "./format.js";

// A job with `files` takes one of each; the others take any number, and start at once.
const KINDS = {
  dedupe: { label: "Find duplicates", hint: "Drop a table, or several: CSV, Excel, Parquet or JSON" },
  link: { label: "Link two tables", files: ["left table", "right table"] },
  authors: { label: "Split authors", files: ["papers"] },
  sources: { label: "Group search forms", hint: "Drop HTML pages, or an archive of them" },
  align: { label: "Align collections", files: ["left collection", "right collection", "known pairs"] },
};

export async function showHome(main, signal) {
  const [jobs, workers] = [element("div.scrolls"), element("div")];
  let shown;
  const refresh = async () => {
    const latest = await Promise.all([get("jobs", {}, signal), get("queue", {}, signal)]);
    // An unchanged list is left alone, so that it keeps the keyboard's focus.
    if (shown === (shown = JSON.stringify(latest))) return;
    fill(jobs, jobList(latest[0]));
    fill(workers, workerList(latest[1]));
  };
  await refresh();
  document.title = "Onefold";
  fill(main, starter(signal), element("div.split", card("Jobs", jobs), card("Workers", workers)));
  for (;;) {
    await pause(2000, signal);
    await refresh().catch(() => {});
  }
}

function starter(signal) {
  const [choices, zones] = [element("div.segments"), element("div.zones")];
  let take;
  const choose = (kind) => {
    for (const button of choices.children) button.ariaPressed = button.value === kind;
    take = offerZones(zones, kind, () => choose(kind));
  };
  const buttons = Object.entries(KINDS).map(([kind, { label }]) =>
    element("button", { value: kind, click: () => choose(kind) }, label),
  );
  fill(choices, buttons);
  choose("dedupe");
  const dropped = reporting((event) => {
    event.preventDefault();
    return take([...event.dataTransfer.files], event.target.closest?.(".zone"));
  });
  addEventListener("dragover", (event) => event.preventDefault(), { signal });
  addEventListener("drop", dropped, { signal });
  const title = element("h1", "Find the records that are the same thing");
  return element("section.starter", title, choices, zones);
}

/** Returns what takes files, starting at the given zone or else at the first empty one. */
function offerZones(holder, kind, reset) {
  const { files: names, hint } = KINDS[kind];
  const zones = (names?.map((name) => `Drop the ${name}`) ?? [hint]).map((text) =>
    dropZone(text, !names, (files, zone) => take(files, zone)),
  );
  const held = zones.map(() => null);
  async function take(files, zone) {
    const first = zone ? zones.indexOf(zone) : held.indexOf(null);
    if (!files.length || !zones[first]?.isConnected) return;
    const parts = names ? files.map((file) => [file]) : [files];
    if (first + parts.length > zones.length) throw new Error(`This job takes: ${names.join(", ")}.`);
    parts.forEach((part, i) => {
      held[first + i] = part;
      fill(zones[first + i].querySelector("strong"), part[0].name);
    });
    if (!held.includes(null)) await start(kind, held.flat(), holder).finally(reset);
  }
  fill(holder, zones);
  return take;
}

function dropZone(text, several, take) {
  const input = element("input.unseen", {
    type: "file",
    multiple: several ? "" : null,
    change: () => take([...input.files], zone),
  });
  const zone = element("label.zone", input, element("strong", text), element("span.muted", "or click to choose"));
  for (const name of ["dragover", "dragleave", "drop"]) {
    zone.addEventListener(name, () => zone.classList.toggle("over", name === "dragover"));
  }
  return zone;
}

async function start(job, files, holder) {
  const inputs = [];
  for (const file of files) {
    const bar = element("progress", { value: 0 });
    fill(holder, element("div.zone", element("strong", `Sending ${file.name}`), bar));
    inputs.push(await upload(file, (share) => (bar.value = share || 0)));
  }
  const [, stem, format] = files[0].name.match(/^(.[^.]{0,39}).*?(\.xlsx|\.parquet)?$/isu);
  const output = `${stem.replaceAll("#", "")}-result${format ?? ".csv"}`;
  const anchors = job === "align" ? inputs.pop() : undefined;
  location.hash = `#/jobs/${(await send("POST", "jobs", { job, inputs, anchors, output })).id}`;
}

function jobList(jobs) {
  if (!jobs.length) return element("p.muted", "No jobs yet.");
  const rows = jobs.map((job) =>
    element(
      "tr",
      element("td", element("a", { href: `#/jobs/${job.id}` }, titleOf(job))),
      element("td", job.spec.job, job.spec.decisions && ", with decisions"),
      element("td", element(`span.state.${job.state}`, (job.state === "running" && job.step) || job.state)),
      element("td.muted", when(job.submitted)),
      element("td.muted", took(job)),
    ),
  );
  return table(["Input", "Job", "State", "Submitted", "Took"], rows);
}

function workerList({ workers, busy_slots, open_jobs }) {
  if (!workers.length) return element("p.problem", "No worker is running, so jobs will wait.");
  const rows = workers.map(({ host, slots, threads }) =>
    element("tr", [host, slots, threads].map((cell) => element("td", cell))),
  );
  const load = `${plural(open_jobs, "open job")}, ${plural(busy_slots, "busy slot")}`;
  return [table(["Host", "Slots", "Threads"], rows), element("p.muted", load)];
}
