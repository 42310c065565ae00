/**
 * Joins the state to the controls and to the engine's replies.
 * @import {Form, Opening, Question, Reply} from "./types.js"
 */
import { part, redraw, showHtml } from "./dom.js";
import { LIVE, connect, keyOf } from "./engine.js";
import { amend, download, wireFiles } from "./files.js";
import { showGames, wireGames } from "./games.js";
import { drop, run, stopAll, wasAsked } from "./jobs.js";
import { notify } from "./notices.js";
import { keepForOffline } from "./offline.js";
import { PLAY_ACTIONS, played, showPlay, wirePlay } from "./play.js";
import { problemBox, showProblems } from "./problems.js";
import { markRules, showRules, wireRules } from "./rules.js";
import { markSettings, put, showSettings } from "./settings.js";
import { copy, showShare, wireShare } from "./share.js";
import { begin, edit, go, offerUndo, redo, redos, state, undo, undos } from "./state.js";
import { markTables, showTables, wireTables } from "./tables.js";
import { showTrips, wireTrips } from "./trips.js";
import { tripOf } from "./work.js";

/** What each view asks besides the plan. Each fills the element with its name. */
const PANELS = new Map([
  ["plan", "advice"],
  ["trips", "comparison"],
  ["tell", "story"],
  ["tables", "changes"],
  ["rules", "changes"],
  ["share", "command"],
]);
const SEARCHING = "<p>Trying ways to play. This can take a minute.</p>";

/** @type {Opening} */
const opening = await (await fetch("opening.json", { cache: "no-cache" })).json();
/** @type {{form?: Form, system: string, key: string}} */
let formed = { system: "", key: "" };
/** The latest replies that can hold a problem. @type {Record<"form" | "plan", Reply>} */
const latest = { form: {}, plan: {} };
/** The question that the advised play answers. */
let advised = "";
/** The chance itself is worked out before anything that would slow it. */
let planned = Promise.resolve();
let shownSystem = "";
const waiting = part("waiting");

/**
 * Asks, unless this is what was asked last, and shows the reply.
 * @param {Question} question
 * @param {(reply: Reply) => void} then
 * @param {Promise<unknown>} [after] what to let go first
 */
async function refresh(question, then, after) {
  const name = question.ask;
  if (wasAsked(name, question)) return;
  const fed = document.querySelectorAll(`[data-from=${name}]`);
  fed.forEach((element) => (element.ariaBusy = "true"));
  const reply = await run(name, question, after);
  if (!reply) return;
  const { edition } = question.work;
  if (edition && reply.edition && reply.edition !== edition) {
    // The engine has other rules than the page began with, and the two must not be mixed.
    if (opening.engine === "server") return location.reload();
    return void notify("This site has changed since you opened it. Reload the page.", "warning");
  }
  for (const [id, html] of Object.entries(reply.html ?? {})) showHtml(part(id), html);
  fed.forEach((element) => (element.ariaBusy = "false"));
  then(reply);
}

/** @param {Question} question */
function refreshPanel(question) {
  refresh(question, ({ problems: [problem] = [] }) => {
    if (problem) redraw(part(question.ask), problem, () => [problemBox(problem, retry)]);
  }, planned);
}

/** The chart of the days so far waits for today's odds. */
function refreshPlay() {
  const work = { ...tripOf(state.work), log: state.work.log };
  const now = refresh({ ask: "play", work }, (reply) => {
    const [problem] = reply.problems ?? [];
    if (problem) {
      document.querySelectorAll("[data-from=play]").forEach((old) => redraw(old, null, () => []));
      redraw(part("table-talk"), problem, () => [problemBox(problem, retry)]);
    }
    played(reply);
  });
  refresh({ ask: "history", work }, () => {}, now);
  showPlay();
}

function retry() {
  ["form", "plan", "strategy", "play", "history", ...PANELS.values()].forEach(drop);
  update();
}

/** The form does not depend on the settings. */
function formQuestion() {
  return { ask: "form", work: { ...tripOf(state.work), settings: {}, deadline: "", aim: "" } };
}

/** The trips are saved, so only the deadline counts of what is set up now. */
function comparisonQuestion() {
  const { trips = [] } = state.work;
  return { ask: "comparison", work: { ...tripOf(state.work), settings: {} }, trips };
}

function update() {
  const { place } = state;
  const work = tripOf(state.work);
  if (work.system !== shownSystem) clearResults();
  showFrame();
  const question = formQuestion();
  refresh(question, (reply) => {
    latest.form = reply;
    if (reply.form) formed = { form: reply.form, system: work.system, key: keyOf(question) };
    showControls();
  });
  const plan = refresh({ ask: "plan", work }, (reply) => {
    latest.plan = reply;
    showControls();
  });
  planned = Promise.all([planned, plan]).then(() => {});
  const ask = PANELS.get(place.view);
  for (const other of PANELS.values()) if (other !== ask) drop(other);
  if (ask === "story") refreshPanel({ ask, work, journey: place.journey });
  else if (ask === "comparison") refreshPanel(comparisonQuestion());
  else if (ask) refreshPanel({ ask, work });
  if (place.view === "play") refreshPlay();
  else ["play", "history"].forEach(drop);
  const isAdvised = advised === keyOf({ ask: "strategy", work });
  if (!isAdvised) {
    drop("strategy");
    redraw(part("strategy"), null, () => []);
  } else {
    if (!part("strategy").firstChild) showHtml(part("strategy"), SEARCHING);
    refreshPanel({ ask: "strategy", work });
  }
  part("advise").hidden = isAdvised;
  showControls();
}

/** Another game's figures are not merely stale, and their buttons would set the wrong things. */
function clearResults() {
  for (const element of shownSystem ? document.querySelectorAll("[data-from]") : []) {
    redraw(element, null, () => (element.id === "answer" ? [waiting.cloneNode(true)] : []));
  }
  Object.assign(latest, { form: {}, plan: {} });
  ["form", "plan", "strategy", ...PANELS.values()].forEach(drop);
  shownSystem = state.work.system;
}

function showFrame() {
  const { work, place } = state;
  document.body.dataset.view = place.view;
  for (const tab of part("views").querySelectorAll("button")) {
    tab.ariaCurrent = tab.dataset.view === place.view ? "page" : null;
  }
  Object.assign(part("undo"), { disabled: !undos.length });
  Object.assign(part("redo"), { disabled: !redos.length });
  document.title = `${work.system} · simcore`;
  showGames();
  showTrips();
}

function showControls() {
  const form = formed.system === state.work.system ? formed.form : undefined;
  document.body.classList.toggle("unformed", !form);
  if (form) {
    showSettings(form, latest.plan.typed);
    showTables(form);
    showRules(form, formed.key === keyOf(formQuestion()));
    showHtml(part("credit"), form.credit);
    showShare(form, latest.plan.idle ?? []);
  }
  const { problems: inRules = [] } = latest.form;
  const { problems: inPlan = [], target } = latest.plan;
  const problems = inRules.length ? inRules : inPlan;
  markSettings(problems, latest.plan);
  if (form && target !== undefined) {
    part(`setting-${form.deadline.name}`)?.setAttribute("placeholder", `${target}`);
  }
  markTables(problems);
  markRules(problems);
  showProblems(problems, retry);
}

/**
 * Buttons in the page and in the engine's replies say what they do in a data attribute.
 * @type {Record<string, (value: string) => unknown>}
 */
const ACTIONS = {
  ...PLAY_ACTIONS,
  view(view) {
    go({ view });
    scrollTo(0, 0);
  },
  table: (table) => go({ view: "tables", table }),
  journey: (journey) => go({ journey }),
  download,
  copy,
  set: (settings) =>
    edit((work) => Object.entries(JSON.parse(settings)).forEach(([n, v]) => put(work, n, v))),
  async adopt(card) {
    if (await amend({ ask: "adopt", card })) {
      offerUndo("The party now plays this way. It is in your rules.");
    }
  },
};

addEventListener("click", ({ target }) => {
  const pressed = target instanceof Element ? target.closest("button") : null;
  for (const [name, value = ""] of Object.entries(pressed?.dataset ?? {})) ACTIONS[name]?.(value);
});
addEventListener("keydown", (event) => {
  const isForBox = event.target instanceof Element && event.target.matches("[data-own-undo]");
  const key = (event.ctrlKey || event.metaKey) && !isForBox && event.key.toLowerCase();
  if (key !== "z" && key !== "y") return;
  event.preventDefault();
  (key === "y" || event.shiftKey ? redo : undo)();
});
part("undo").onclick = undo;
part("redo").onclick = redo;
part("stop").onclick = stopAll;
part("advise").onclick = () => {
  advised = keyOf({ ask: "strategy", work: tripOf(state.work) });
  update();
};
document.body.dataset.served = opening.engine;
wireGames(opening);
wireTrips();
wireTables();
wireRules();
wirePlay();
wireShare();
wireFiles(opening);
// The copy for use with no network waits, so as not to slow the engine's own download.
addEventListener(LIVE, keepForOffline, { once: true });
connect(opening);
await begin(opening, update);
