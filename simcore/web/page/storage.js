/**
 * What this browser remembers. Edits are never written over by a link or by another tab: they
 * are set aside, and can be brought back.
 * @import {State, Work} from "./types.js"
 */
import { hasEdits } from "./address.js";

const MOST_SET_ASIDE = 12;
const PREFIX = `simcore ${location.pathname.replace(/index\.html$/, "")} `;

/** What this tab last read or wrote, by system. @type {Map<string, string>} */
const known = new Map();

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
    window[storage].setItem(PREFIX + key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** @returns {string | undefined} */
export function lastSystem() {
  return read("localStorage", "system");
}

/** @returns {string[]} the names of the games that were uploaded */
export function storedGames() {
  return read("localStorage", "games") ?? [];
}

/**
 * @param {string} system
 * @returns {Work | undefined}
 */
export function storedWork(system) {
  return read("localStorage", `work ${system}`);
}

/**
 * Says that the tab goes on from this work, so it may be replaced if it is the stored one.
 * @param {Work} work
 */
export function resume(work) {
  known.set(work.system, editsOf(work));
}

/** @param {Work} work */
function editsOf({ tables, tallies, text, game }) {
  return JSON.stringify([tables, tallies, text, game]);
}

/**
 * @param {Work} work
 * @returns {"stored" | "displaced" | "refused"}
 */
export function store(work) {
  const old = storedWork(work.system);
  const ours = [known.get(work.system), editsOf(work)];
  const displaces = old && hasEdits(old) && !ours.includes(editsOf(old));
  if (displaces && !setAside(old)) return "refused";
  if (!write("localStorage", `work ${work.system}`, work)) return "refused";
  write("localStorage", "system", work.system);
  if (work.game) write("localStorage", "games", [...new Set([...storedGames(), work.system])]);
  resume(work);
  return displaces ? "displaced" : "stored";
}

/** @returns {{when: number, work: Work}[]} the latest first */
export function earlierWork() {
  return read("localStorage", "earlier") ?? [];
}

/** @param {Work} work */
export function setAside(work) {
  const others = earlierWork().filter((old) => JSON.stringify(old.work) !== JSON.stringify(work));
  const all = [{ when: Date.now(), work }, ...others];
  return write("localStorage", "earlier", all.slice(0, MOST_SET_ASIDE));
}

/**
 * The address lags a moment behind the typing, so a reload goes by this.
 * @param {State | null} state null while the address says it all
 */
export function noteForReload(state) {
  if (window === top) write("sessionStorage", "tab", state);
}

/** @returns {State | undefined} */
export function stateBeforeReload() {
  const [opened] = /** @type {PerformanceNavigationTiming[]} */ (
    performance.getEntriesByType("navigation")
  );
  return window === top && opened?.type === "reload" ? read("sessionStorage", "tab") : undefined;
}
