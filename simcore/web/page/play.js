/**
 * The Play view. A press of a button goes into the log at once, so a reload cannot lose it. The
 * engine then plays that step, and sends the log back with its rolls filled in.
 * @import {JourneyLog, Reply, Step, Work} from "./types.js"
 */
import { field, part } from "./dom.js";
import { notify } from "./notices.js";
import { edit, offerUndo, replace, settle, state } from "./state.js";

let hasStepped = false;

/** @returns {JourneyLog} */
function newLog(asks_rolls = false, asks_choices = true) {
  const [seed] = crypto.getRandomValues(new Uint32Array(1));
  return { format: 1, seed, asks_rolls, asks_choices, settings: {}, steps: [] };
}

/** @returns {JourneyLog | undefined} nothing, if it is damaged. The engine says so. */
function currentLog() {
  try {
    const log = state.work.log ? JSON.parse(state.work.log) : newLog();
    return Array.isArray(log.steps) ? log : undefined;
  } catch {
    return undefined;
  }
}

/**
 * @param {(log: JourneyLog) => unknown} change
 * @param {(change: (work: Work) => unknown) => void} how
 */
function changeLog(change, how = edit) {
  const log = currentLog();
  if (!log) return;
  change(log);
  how((work) => (work.log = JSON.stringify(log)));
}

/**
 * A second press, on buttons that the engine has yet to replace, is ignored.
 * @param {Step} step
 */
function take(step) {
  if (part("table-talk").ariaBusy !== "true") changeLog((log) => log.steps.push(step));
}

/** What the buttons in the engine's replies do. @type {Record<string, (value: string) => void>} */
export const PLAY_ACTIONS = {
  next: () => take({ action: "next" }),
  answer: (value) => take({ action: "answer", value }),
  roll: (value) => take({ action: "roll", value }),
  back: () => changeLog((log) => log.steps.pop()),
  keep: (steps) => changeLog((log) => log.steps.splice(Number(steps)), replace),
  restore: () => replace((work) => (work.settings = currentLog()?.settings ?? work.settings)),
  again() {
    const old = currentLog();
    replace((work) => (work.log = JSON.stringify(newLog(old?.asks_rolls, old?.asks_choices))));
    offerUndo('The last journey is kept under "Earlier work", in the list of games at the top.');
    scrollTo(0, 0);
  },
};

/**
 * Takes the log as the engine has played it.
 * @param {Reply} reply
 */
export function played({ log, notes = [] }) {
  // The latest lines of the story would otherwise lie under the buttons. The ending is on top.
  const isOver = part("table-talk").querySelector("[data-again]");
  const news = part(isOver ? "odds-now" : "table-talk");
  if (hasStepped && !log) news.scrollIntoView({ block: "nearest" });
  hasStepped = Boolean(log) && !notes.length;
  if (log) settle((work) => (work.log = log));
  notes.forEach((note) => notify(note, "warning until-edit"));
}

export function showPlay() {
  const log = currentLog();
  field("asks-rolls").checked = Boolean(log?.asks_rolls);
  field("asks-choices").checked = Boolean(log?.asks_choices);
}

export function wirePlay() {
  part("asks-rolls").oninput = () =>
    changeLog((log) => (log.asks_rolls = field("asks-rolls").checked));
  part("asks-choices").oninput = () =>
    changeLog((log) => (log.asks_choices = field("asks-choices").checked));
  part("play").onsubmit = (event) => {
    event.preventDefault();
    const form = /** @type {HTMLFormElement} */ (event.target);
    if (form.id === "own-roll") return take({ action: "roll", value: field("total").value });
    /** @type {HTMLInputElement[]} */
    const boxes = [...form.querySelectorAll("[data-was]")].map(({ id }) => field(id));
    const changed = boxes.filter((box) => box.value.trim() !== box.dataset.was);
    const changes = Object.fromEntries(changed.map((box) => [box.name, box.value.trim()]));
    if (changed.length) take({ action: "change", changes });
  };
}
