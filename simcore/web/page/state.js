/**
 * The one state of the page. Each change goes through here, on to the undo stack, into the
 * address and into storage, as the key is pressed.
 * @import {Opening, Place, State, Work} from "./types.js"
 */
import { addressOf, fresh, hasEdits, stateAt } from "./address.js";
import { clearNotices, notify } from "./notices.js";
import * as storage from "./storage.js";

export const VIEWS = ["plan", "tell", "tables", "rules", "share"];
const MOST_UNDOS = 200;
/** Browsers refuse a page that rewrites its address much more often than this. */
const ADDRESS_PAUSE = 320;
/** After this long, more typing in the same box is another step to undo. */
const TYPING_PAUSE = 1500;

export let state = fresh("", "");
/** @type {Work[]} */
export const undos = [];
/** @type {Work[]} */
export const redos = [];

/** @type {Opening["systems"]} */
let systems = [];
let onChange = () => {};
/** The work on each system that this tab has left. @type {Map<string, Work>} */
const left = new Map();
/** The control that made the last change. More from it are the same step. */
let lastControl = "";
let hasWarned = false;
let lastEdit = 0;
let addresses = Promise.resolve();
let pause = 0;
let arrivals = 0;

/**
 * @param {Opening} opening
 * @param {() => void} listener
 */
export async function begin(opening, listener) {
  systems = opening.systems;
  onChange = listener;
  addEventListener("popstate", () => arrive());
  addEventListener("focusout", () => (lastControl = ""));
  await arrive(storage.stateBeforeReload());
}

/** @param {string} system */
function editionOf(system) {
  return systems.find(({ name }) => name === system)?.edition;
}

/** @param {string} system */
function workOn(system) {
  const work = left.get(system) ?? storage.storedWork(system);
  if (work && !left.has(system)) storage.resume(work);
  const isHere = editionOf(system) !== undefined || work?.game !== undefined;
  return (isHere && work) || fresh(system, editionOf(system) ?? "").work;
}

/**
 * Takes the state from the address, which is left as it is until the visitor changes something.
 * @param {State} [reloaded]
 */
async function arrive(reloaded) {
  clearTimeout(pause);
  pause = 0;
  lastControl = "";
  const arrival = ++arrivals;
  const linked = await stateAt(new URL(location.href), systems.map(({ name }) => name));
  if (arrival !== arrivals) return;
  clearNotices();
  linked?.warnings.forEach((warning) => notify(warning, "warning"));
  const last = storage.lastSystem() ?? "";
  const isHere = editionOf(last) !== undefined || storage.storedWork(last)?.game !== undefined;
  const next = reloaded ?? linked?.state ?? history.state ?? {
    ...fresh("", ""),
    work: workOn(isHere ? last : systems[0].name),
  };
  if (![...VIEWS, "embed"].includes(next.place.view)) next.place.view = "plan";
  // Back stays within this tab's own work. Anything else may be a stranger's.
  if (reloaded || !history.state) storage.resume(next.work);
  if (state.work.system) {
    if (JSON.stringify(next.work) !== JSON.stringify(state.work)) remember();
    left.set(state.work.system, state.work);
  }
  state = { ...next, work: current(next.work, Boolean(linked)) };
  storage.noteForReload(reloaded ?? null);
  if (reloaded) writeAddress(false);
  else if (!linked) history.replaceState(state, "");
  onChange();
}

/**
 * @param {Work} work
 * @param {boolean} isLinked
 */
function current(work, isLinked) {
  const edition = editionOf(work.system) ?? "";
  if (work.edition && edition && work.edition !== edition && (isLinked || hasEdits(work))) {
    notify(
      `The rules of ${work.system} here are not those that this ${isLinked ? "link" : "work"} ` +
        "began from, so its figures may differ from before. Any edits in it are kept.",
      "warning",
    );
  }
  return { ...work, edition };
}

function remember() {
  undos.push(state.work);
  undos.splice(0, undos.length - MOST_UNDOS);
  redos.length = 0;
}

/**
 * @param {(work: Work) => unknown} change is given a copy to alter
 * @param {string} control names the control, if its changes in a row are one step to undo
 */
export function edit(change, control = "") {
  const work = structuredClone(state.work);
  change(work);
  if (JSON.stringify(work) === JSON.stringify(state.work)) return;
  const isStep = !control || control !== lastControl || Date.now() > lastEdit + TYPING_PAUSE;
  lastEdit = Date.now();
  if (isStep) remember();
  commit({ ...state, work }, isStep);
  lastControl = control;
}

/**
 * @param {Work} work
 * @param {Partial<Place>} place
 */
export function open(work, place = {}) {
  // What is stored for another system is set aside, unless it is this very work.
  if (work.system !== state.work.system) storage.resume(work);
  remember();
  commit({ work: current(work, false), place: { ...state.place, ...place } }, true);
}

/** @param {string} system */
export function switchTo(system) {
  clearNotices();
  open(workOn(system), { table: "", journey: "", sliders: "" });
}

/** @param {Partial<Place>} place */
export function go(place, isStep = true) {
  commit({ ...state, place: { ...state.place, ...place } }, isStep);
}

export const undo = () => step(undos, redos);
export const redo = () => step(redos, undos);

/**
 * @param {Work[]} from
 * @param {Work[]} to
 */
function step(from, to) {
  const work = from.pop();
  if (!work) return;
  to.push(state.work);
  commit({ ...state, work }, true);
}

/**
 * @param {State} next
 * @param {boolean} isStep Back returns to the state before it
 */
function commit(next, isStep) {
  if (isStep && pause) writeAddress(false);
  const isEdit = next.work !== state.work;
  if (isEdit) clearNotices(".refusal");
  left.set(state.work.system, state.work);
  state = next;
  lastControl = "";
  if (isStep) writeAddress(true);
  else pause ||= setTimeout(() => writeAddress(false), ADDRESS_PAUSE);
  storage.noteForReload(state);
  if (isEdit && state.place.view !== "embed") keep();
  onChange();
}

function keep() {
  const outcome = storage.store(state.work);
  if (outcome === "displaced") {
    notify("Your earlier edits to this system are kept, in the list of games at the top.");
  } else if (outcome === "refused" && !hasWarned) {
    hasWarned = true;
    notify("This browser is not storing your work. Bookmark the address to keep it.", "warning");
  }
}

/** @param {boolean} isStep */
function writeAddress(isStep) {
  clearTimeout(pause);
  pause = 0;
  const [written, arrival] = [state, arrivals];
  addresses = addresses.then(async () => {
    const address = await addressOf(written);
    if (arrival !== arrivals) return;
    // A frame shares its history with the page around it.
    const write = isStep && written.place.view !== "embed" ? "pushState" : "replaceState";
    history[write](written, "", address);
  }).catch(() => void (pause ||= setTimeout(() => writeAddress(false), 10 * ADDRESS_PAUSE)));
}
