// Chooses the view from the address: #/ for the home, and #/jobs/ID/TAB for a job.
import { Unauthorised, get, useToken } from "./api.js";
import { card, element, fill, reporting } from "./dom.js";
import { showHome } from "./home.js";
import { showJob } from "./job.js";

const main = document.querySelector("main");
let leaving = new AbortController();

const route = reporting(async () => {
  takeToken();
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [, job, tab, query] = location.hash.match(/^#\/jobs\/(\w+)\/?(\w*)\??(.*)/) ?? [];
  try {
    if (!job) return await showHome(main, signal);
    const choice = Object.fromEntries(new URLSearchParams(query));
    await showJob(main, await get(`jobs/${job}`, {}, signal), tab, choice, signal);
  } catch (error) {
    if (signal.aborted) return;
    fill(main, error instanceof Unauthorised ? tokenForm() : element("p.problem", error.message));
  }
});

/** A link carries the token after its #, which browsers send to no server. */
function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1));
  if (!given.has("token")) return;
  useToken(given.get("token"));
  history.replaceState(null, "", given.has("job") ? `#/jobs/${given.get("job")}` : "#/");
}

function tokenForm() {
  const input = element("input", {
    type: "password",
    required: "",
    pattern: "[ -~]+",
    "aria-label": "Token",
  });
  const submit = (event) => {
    event.preventDefault();
    useToken(input.value.trim());
    route();
  };
  const refused = sessionStorage.getItem("token") !== null;
  return element(
    "div.narrow",
    card(
      "This page needs its token",
      element("p.muted", "Open the link that Onefold printed, or paste the token here."),
      refused && element("p.problem", "The last token was not accepted."),
      element("form.row", { submit }, input, element("button.primary", "Open")),
    ),
  );
}

addEventListener("hashchange", route);
route();
