/**
 * What a visitor's work is made of, and whether one version of it holds all of another.
 * @import {EditorTable, State, Work} from "./types.js"
 */

/** The parts of the work that are plain text, and may be absent. */
const TEXTS = /** @type {const} */ (["tallies", "text", "game", "card", "log"]);

/**
 * @param {string} system
 * @param {string} edition
 * @returns {State}
 */
export function fresh(system, edition) {
  return {
    work: { system, edition, settings: {}, deadline: "", aim: "", tables: {} },
    place: { view: "plan", table: "", journey: "", sliders: "" },
  };
}

/** @param {Work} work */
export function hasEdits({ tables, tallies, text, game }) {
  return Object.keys(tables).length > 0 || (tallies ?? text ?? game) !== undefined;
}

/**
 * The work without the journey in play and the trips side by side, which most questions ignore.
 * @param {Work} work
 * @returns {Work}
 */
export function tripOf(work) {
  const trip = { ...work };
  delete trip.log;
  delete trip.trips;
  return trip;
}

/**
 * Each thing that the visitor has typed or chosen, as a string that can be compared.
 * @param {Work} work
 */
function partsOf(work) {
  const parts = [
    ...Object.entries(work.settings).map(([name, value]) => [`set.${name}`, value.trim()]),
    ...Object.entries(work.tables).map(([name, table]) => [`table.${name}`, table]),
    ["deadline", work.deadline.trim()],
    ["aim", work.aim],
    ...TEXTS.map((name) => [name, work[name]]),
  ];
  return [
    ...parts.filter(([, value]) => value).map((part) => JSON.stringify([work.system, part])),
    ...(work.trips ?? []).map((trip) => JSON.stringify(trip)),
  ];
}

/**
 * Whether `old` has anything that none of the others has, in itself or in one of its trips.
 * @param {Work} old
 * @param {...Work} others
 */
export function hasMore(old, ...others) {
  const trips = others.flatMap(({ trips = [] }) => trips.map(({ work }) => work));
  const kept = new Set([...others, ...trips].flatMap(partsOf));
  return partsOf(old).some((part) => !kept.has(part));
}

/**
 * Such as "3 settings, 1 table, rule text", to tell stored copies apart.
 * @param {Work} work
 */
export function contents(work) {
  /** @type {(count: number, noun: string) => string} */
  const some = (count, noun) => (count ? `${count} ${noun}${count > 1 ? "s" : ""}` : "");
  return [
    some(Object.keys(work.settings).length + Number(Boolean(work.deadline.trim())), "setting"),
    some(Object.values(work.tables).filter(Boolean).length, "table"),
    (work.text || work.game) && "rule text",
    work.log && "a journey in play",
    some(work.trips?.length ?? 0, "named trip"),
  ].filter(Boolean).join(", ");
}

/**
 * The part of the work that a link packs. A stranger may have written it, so it is forced into
 * the shape that the controls count on.
 * @param {Work} sent
 * @returns {Partial<Work>}
 */
export function editsIn(sent) {
  const tables = Object.entries(sent.tables).map(([name, table]) => [name, table && shaped(table)]);
  const texts = TEXTS.filter((name) => typeof sent[name] === "string").map((n) => [n, sent[n]]);
  const trips = sent.trips?.map(({ name, work }) => ({
    name: `${name}`,
    work: {
      system: `${work.system}`,
      edition: `${work.edition}`,
      settings: strings(work.settings),
      deadline: `${work.deadline}`,
      aim: `${work.aim}`,
      tables: {},
      ...editsIn(tripOf(work)),
    },
  }));
  const edits = { tables: Object.fromEntries(tables), ...Object.fromEntries(texts) };
  return trips ? { ...edits, trips } : edits;
}

/** @param {Record<string, unknown>} record */
function strings(record) {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, `${value}`]));
}

/**
 * @param {EditorTable} table
 * @returns {EditorTable}
 */
function shaped({ dice, effect, deck, rows, columns }) {
  return {
    dice: `${dice}`,
    effect: `${effect}`,
    deck: Boolean(deck),
    rows: rows.map((row) => ({ roll: "", result: "", effect: "", worth: "", ...strings(row) })),
    ...(columns && { columns: columns.map(String) }),
  };
}
