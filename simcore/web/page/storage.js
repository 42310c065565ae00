/**
 * What this browser remembers: the work on each game, the trips side by side, and "Earlier work",
 * which keeps a copy of whatever was replaced until the visitor deletes it.
 * @import {State, Work} from "./types.js"
 */
import { fresh, hasMore } from "./work.js";

const PREFIX = `simcore ${location.pathname.replace(/index\.html$/, "")} `;

/**
 * Storage can be full or forbidden. The address still holds the work.
 * @param {"localStorage" | "sessionStorage"} storage
 * @param {string} key
 */
function read(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(PREFIX + key) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

/**
 * @param {"localStorage" | "sessionStorage"} storage
 * @param {string} key
 * @param {unknown} value
 */
function write(storage, key, value) {
  try {
    window[storage].setItem(PREFIX + key, JSON.stringify(value ?? null));
    return true;
  } catch {
    return false;
  }
}

/** @returns {string | undefined} */
export function lastSystem() {
  return read("localStorage", "system");
}

/** @returns {string[]} the names of the visitor's own games */
export function storedGames() {
  return read("localStorage", "games") ?? [];
}

/**
 * @param {string} system
 * @returns {Work | undefined} without the trips side by side, which belong to no one game
 */
export function storedWork(system) {
  return read("localStorage", `work ${system}`);
}

/** @returns {Work["trips"]} */
export function storedTrips() {
  return read("localStorage", "trips");
}

/**
 * All that storing this work would write over.
 * @param {Work} work
 * @returns {Work}
 */
export function storedInPlaceOf({ system, edition }) {
  return { ...(storedWork(system) ?? fresh(system, edition).work), trips: storedTrips() };
}

/**
 * Stores the work. If what was stored has anything that the visitor did not have in front of them,
 * as after a link, Back or an edit in another tab, it is set aside first.
 * @param {Work} work
 * @param {Work} seen the work that this one was made from
 * @returns {"stored" | "displaced" | "refused"}
 */
export function store(work, seen) {
  const old = storedInPlaceOf(work);
  const displaces = hasMore(old, seen, work);
  if (displaces && !setAside(old)) return "refused";
  if (!(storeGame(work) && write("localStorage", "trips", work.trips))) return "refused";
  write("localStorage", "system", work.system);
  return displaces ? "displaced" : "stored";
}

/**
 * Puts a game that came by a link into the list, unless its name is taken.
 * @param {Work} work
 */
export function storeIfNew(work) {
  if (work.game !== undefined && !storedWork(work.system)) storeGame(work);
}

/** @param {Work} work */
function storeGame(work) {
  if (!write("localStorage", `work ${work.system}`, { ...work, trips: undefined })) return false;
  const games = [...new Set([...storedGames(), work.system])];
  return work.game === undefined || write("localStorage", "games", games);
}

/** @param {string} system one of the visitor's own games, which moves to Earlier work */
export function removeGame(system) {
  const work = storedWork(system);
  if (work && !setAside(work)) return;
  write("localStorage", `work ${system}`, null);
  write("localStorage", "games", storedGames().filter((name) => name !== system));
}

/** @returns {{when: number, work: Work}[]} the latest first */
export function earlierWork() {
  return read("localStorage", "earlier") ?? [];
}

/**
 * @param {Work} work
 * @returns {boolean} whether Earlier work now holds all of it
 */
export function setAside(work) {
  const all = earlierWork();
  if (!hasMore(work) || all.some((old) => !hasMore(work, old.work))) return true;
  // The time is also the copy's name, so no two may share one.
  const when = Math.max(Date.now(), (all[0]?.when ?? 0) + 1);
  return write("localStorage", "earlier", [{ when, work }, ...all]);
}

/** @param {number} when */
export function deleteEarlier(when) {
  write("localStorage", "earlier", earlierWork().filter((old) => old.when !== when));
}

/** @param {string} event true the first time that this browser is asked about it */
export function isFirstTime(event) {
  return !read("localStorage", `seen ${event}`) && write("localStorage", `seen ${event}`, true);
}

/**
 * The address lags a moment behind the typing, so a reload goes by this.
 * @param {State | null} state null while the address says it all
 */
export function noteForReload(state) {
  if (window !== top) return;
  // An older note must not outlive one that is too big to store.
  if (!write("sessionStorage", "tab", state)) write("sessionStorage", "tab", null);
}

/** @returns {State | undefined} */
export function stateBeforeReload() {
  const [opened] = /** @type {PerformanceNavigationTiming[]} */ (
    performance.getEntriesByType("navigation")
  );
  return window === top && opened?.type === "reload" ? read("sessionStorage", "tab") : undefined;
}
