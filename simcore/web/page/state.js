/**
 * The one state of the page. Each change goes through here, on to the undo stack, into the
 * address and into storage, as the key is pressed.
 *
 * `edit` is for a change to the one thing that the visitor is looking at. `replace` and `open` are
 * for all else, and keep a copy of what they take away under Earlier work. So does Undo.
 * @import {Opening, Place, State, Work} from "./types.js"
 */
import { LONGEST_ADDRESS, addressOf, stateAt } from "./address.js";
import { button } from "./dom.js";
import { clearNotices, confirm, notify } from "./notices.js";
import * as storage from "./storage.js";
import { contents, fresh, hasEdits, hasMore, tripOf } from "./work.js";

export const VIEWS = ["plan", "trips", "play", "tell", "tables", "rules", "share"];
const MOST_UNDOS = 200;
/** Browsers refuse a page that rewrites its address much more often than this. */
const ADDRESS_PAUSE = 320;
/** After this long, more typing in the same box is another step to undo. */
const TYPING_PAUSE = 1500;
const DISPLACED = 'Your other work is kept under "Earlier work", in the list of games at the top.';
const NOT_STORED =
  "This browser is not storing your work. Download your rules, or bookmark the address. " +
  "If its storage is full, delete some earlier work under Share.";
export const TOO_LONG =
  "Your rules are now too long for a link, so the address no longer holds them. " +
  "Download them: that is the safe copy.";
const SAFARI =
  "Safari clears what a site has stored after a week without a visit. " +
  "A download or a link is the safe copy of your work.";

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
/** The warnings that this tab has given, each of which is given once. */
const warned = new Set();
/** There was no room for a copy, so the next change must not write over the stored work. */
let lacksCopy = false;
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
  storage.storedGames().filter((name) => editionOf(name) !== undefined).forEach(moveOwnGame);
  await arrive(storage.stateBeforeReload());
}

/** @param {string} system */
function editionOf(system) {
  return systems.find(({ name }) => name === system)?.edition;
}

/**
 * A visitor's own game gives way to one of ours that has since taken its name.
 * @param {Work} work
 */
function apartFromOurs(work) {
  const isTaken = work.game !== undefined && editionOf(work.system) !== undefined;
  return isTaken ? { ...work, system: `my ${work.system}` } : work;
}

/** @param {string} system */
function moveOwnGame(system) {
  const work = storage.storedWork(system);
  if (work?.game === undefined) return;
  storage.storeIfNew(apartFromOurs(work));
  storage.removeGame(system);
}

/** @returns {string[]} the visitor's own games, stored or only opened in this tab */
export function ownGames() {
  const opened = [...left.values(), state.work].filter(({ game }) => game !== undefined);
  const names = new Set([...storage.storedGames(), ...opened.map(({ system }) => system)]);
  return [...names].filter((name) => editionOf(name) === undefined);
}

/** @param {string} system one of the visitor's own games, which moves to Earlier work */
export function removeGame(system) {
  if (system === state.work.system) switchTo(systems[0].name);
  storage.removeGame(system);
  left.delete(system);
  onChange();
}

/** @param {string} system */
function workOn(system) {
  const work = left.get(system) ?? storage.storedWork(system);
  const isHere = editionOf(system) !== undefined || work?.game !== undefined;
  return { ...((isHere && work) || fresh(system, editionOf(system) ?? "").work), trips: undefined };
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
  const { state: linked, warnings } = await stateAt(new URL(location.href), systems);
  if (arrival !== arrivals) return;
  clearNotices();
  warnings.forEach((warning) => notify(warning, "warning"));
  const last = storage.lastSystem() ?? "";
  const isHere = editionOf(last) !== undefined || storage.storedWork(last)?.game !== undefined;
  /** @type {State} */
  const next = reloaded ?? linked ?? history.state ?? {
    ...fresh("", ""),
    work: workOn(isHere ? last : systems[0].name),
  };
  if (![...VIEWS, "embed"].includes(next.place.view)) next.place.view = "plan";
  const work = current(next.work, Boolean(linked));
  if (next.place.view !== "embed") {
    work.trips ??= storage.storedTrips();
    storage.storeIfNew(work);
    offerStored(work);
  }
  if (state.work.system) {
    if (JSON.stringify(work) !== JSON.stringify(state.work)) remember();
    left.set(state.work.system, state.work);
  }
  state = { ...next, work };
  storage.noteForReload(reloaded ?? null);
  if (reloaded) writeAddress(false);
  else if (!linked) history.replaceState(state, "");
  onChange();
}

/**
 * An address shows the work as it was when the address was made. Says so if there is more.
 * @param {Work} shown
 */
function offerStored(shown) {
  const stored = storage.storedInPlaceOf(shown);
  if (!hasMore(stored, shown)) return;
  notify(
    `This address shows its own version of ${shown.system}. ` +
      `Your latest work on it is kept: ${contents(stored) || "a setting"}.`,
    "note until-edit",
    button("Open my latest work", () => open(storage.storedInPlaceOf(shown), {}, false)),
  );
}

/**
 * The work as it stands under the games that are here now.
 * @param {Work} old
 * @param {boolean} isLinked
 */
function current(old, isLinked) {
  const work = apartFromOurs(old);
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
 * @returns {Work | undefined} nothing, if it altered nothing
 */
function changed(change) {
  const work = structuredClone(state.work);
  change(work);
  return JSON.stringify(work) === JSON.stringify(state.work) ? undefined : work;
}

/**
 * @param {(work: Work) => unknown} change is given a copy to alter
 * @param {string} control names the control, if its changes in a row are one step to undo
 */
export function edit(change, control = "") {
  const work = changed(change);
  if (!work) return;
  const isStep = !control || control !== lastControl || Date.now() > lastEdit + TYPING_PAUSE;
  lastEdit = Date.now();
  if (isStep) remember();
  commit({ ...state, work }, isStep);
  lastControl = control;
}

/**
 * As `edit`, but it becomes part of the last step to undo.
 * @param {(work: Work) => unknown} change
 */
export function settle(change) {
  const work = changed(change);
  if (work) commit({ ...state, work }, false);
}

/**
 * As `edit`, but whatever it takes away is kept under Earlier work.
 * @param {(work: Work) => unknown} change
 */
export function replace(change) {
  const work = changed(change);
  if (work) open(work);
}

/**
 * Puts other work in place of the present work. The trips side by side stay, unless it has its own.
 * @param {Work} other
 * @param {Partial<Place>} place
 * @param {boolean} keepsCopy false if nothing that the visitor typed is taken away
 */
export function open(other, place = {}, keepsCopy = true) {
  const work = current({ ...other, trips: other.trips ?? state.work.trips }, false);
  if (keepsCopy) keepCopy(state.work, work);
  remember();
  commit({ work, place: { ...state.place, ...place } }, true);
}

/**
 * Sets work aside, if it has anything that `next` would take the place of.
 * @param {Work} work
 * @param {Work} next
 */
function keepCopy(work, next) {
  // The work on another game stays where it is stored.
  const staying = next.system === work.system ? [] : [{ ...work, trips: undefined }];
  const isLoss = state.place.view !== "embed" && hasMore(work, next, ...staying);
  if (isLoss && !storage.setAside(work)) lacksCopy = true;
}

/**
 * Makes the present rule text a game of the visitor's own. The game that it was written over goes
 * back to its own rules.
 * @param {string} name
 * @param {string} text
 */
export function becomeOwnGame(name, text) {
  const { settings, deadline, aim, log, trips } = state.work;
  const old = { ...tripOf(state.work), tables: {}, tallies: undefined, text: undefined, trips };
  const work = { ...fresh(name, "").work, settings, deadline, aim, log, trips, game: text };
  const seen = state.work;
  commit({ ...state, work }, false);
  left.set(old.system, old);
  if (storage.storedWork(name)?.game !== text) return;
  storage.store(old, seen);
  storage.store(work, work);
}

/**
 * Says what was just done, with a button to undo it. The next edit takes the notice away, so the
 * button can undo nothing else.
 * @param {string} message
 */
export function offerUndo(message) {
  confirm(message, button("Undo", undo)).classList.add("until-edit");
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

/** What is undone is set aside, since a reload or another edit ends the chance to redo it. */
export function undo() {
  const previous = undos.at(-1);
  // One copy, from before the first Undo, serves for all the Undos that follow it.
  const latest = redos.find(({ system }) => system === state.work.system) ?? state.work;
  if (previous) keepCopy(latest, previous);
  step(undos, redos);
}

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
  const seen = state.work;
  const isEdit = next.work !== seen;
  if (isEdit) clearNotices(".until-edit");
  left.set(seen.system, seen);
  state = next;
  lastControl = "";
  if (isStep) writeAddress(true);
  else pause ||= setTimeout(() => writeAddress(false), ADDRESS_PAUSE);
  storage.noteForReload(state);
  if (isEdit && state.place.view !== "embed") keep(seen);
  onChange();
}

/** @param {Work} seen the work before this edit */
function keep(seen) {
  const outcome = storage.store(state.work, lacksCopy ? state.work : seen);
  lacksCopy = false;
  if (outcome === "displaced") notify(DISPLACED);
  if (outcome === "refused") warnOnce(NOT_STORED);
  const isSafari = navigator.vendor.startsWith("Apple");
  if (isSafari && (hasEdits(state.work) || state.work.log) && storage.isFirstTime("safari")) {
    notify(SAFARI);
  }
}

/** @param {string} warning */
function warnOnce(warning) {
  if (!warned.has(warning)) notify(warning, "warning");
  warned.add(warning);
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
    // A bare address opens the stored work, where the last one that fitted would open stale work.
    const fits = address.length <= LONGEST_ADDRESS;
    history[write](written, "", fits ? address : location.pathname);
    if (fits) warned.delete(TOO_LONG);
    else warnOnce(TOO_LONG);
  }).catch(() => void (pause ||= setTimeout(() => writeAddress(false), 10 * ADDRESS_PAUSE)));
}
