/**
 * The address holds everything. It is all after the #, which no server sees. A digest comes
 * first, so that a link which has lost its end can be told from one that had no more to say.
 * @import {Sheet, State, Work} from "./types.js"
 */
import { canonical } from "./dom.js";

const MOST_BYTES = 5_000_000;
/** What social sites add to the links that are posted on them. */
const TRACKER = /^(utm_\w+|\w+clid|ref|igsh)$/;
const DAMAGED =
  "This link was cut short or changed on its way, so these may not be the sender's figures.";
const NO_EDITS =
  "The link's tables and rules could not be read, and are left out. Ask for it again.";
const MAYBE_CUT =
  "This address does not end as a saved one does. It may have been cut short: check the settings.";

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

/** @param {State} state */
export async function addressOf({ work, place }) {
  const { system, edition, settings, deadline, aim, ...edits } = work;
  const { view, ...looking } = place;
  const pairs = [
    ["system", system],
    ...Object.entries(settings).map(([name, value]) => [`set.${name}`, value]),
    ...Object.entries({ deadline, aim, edition, ...looking }),
    ["edits", hasEdits(work) ? await packed(JSON.stringify(edits)) : ""],
    ["view", view],
  ];
  const words = new URLSearchParams(pairs.filter(([, value]) => value));
  return `${location.origin}${location.pathname}#check=${digest(words)}&${words}`;
}

/**
 * What an address says, and what is wrong with it. Nothing, if it is bare.
 * @param {URL} address
 * @param {string[]} systems those that are here. The first is taken if it names none.
 * @returns {Promise<{state: State, warnings: string[]} | undefined>}
 */
export async function stateAt(address, systems) {
  const isBookmark = address.hash.length < 2;
  const text = (isBookmark ? address.search : address.hash).slice(1);
  const words = new URLSearchParams(text.replace(/&(amp;)+/g, "&"));
  for (const name of [...words.keys()]) if (TRACKER.test(name)) words.delete(name);
  if (!words.size) return undefined;
  const check = isBookmark ? "" : words.get("check");
  if (check) words.delete("check");
  const isWhole = isBookmark ? words.has("view") : check === digest(words);
  const warnings = isWhole ? [] : [isBookmark ? MAYBE_CUT : DAMAGED];

  /** @param {string} name */
  const take = (name) => {
    const value = words.get(name) ?? "";
    words.delete(name);
    return value;
  };
  const named = take("system") || systems[0];
  const system = systems.find((name) => canonical(name) === canonical(named)) ?? named;
  const { work, place } = fresh(system, "");
  work.deadline = take("deadline");
  const view = take("view");
  place.view = new Map([["edit", "tables"], ["take", "share"]]).get(view) ?? view;
  if (!isBookmark) {
    Object.assign(work, { aim: take("aim"), edition: take("edition") });
    Object.assign(place, { table: take("table"), journey: take("journey") });
    place.sliders = take("sliders");
    try {
      const edits = take("edits");
      if (edits) Object.assign(work, editsIn(JSON.parse(await unpacked(edits))));
    } catch {
      warnings.push(NO_EDITS);
    }
  }
  const settings = [...words].map(([name, v]) => [canonical(name.replace(/^set\./, "")), v]);
  work.settings = Object.fromEntries(settings);
  if (Object.keys(work.settings).length < settings.length) {
    warnings.push("This address gives a setting twice. The last value is used.");
  }
  return { state: { work, place }, warnings };
}

/**
 * A stranger wrote this, so it is given the shape that the controls count on.
 * @param {Pick<Work, "tables" | "tallies" | "text" | "game">} edits
 */
function editsIn({ tables, tallies, text, game }) {
  /** @type {(sheet: Sheet) => Sheet} */
  const shaped = ({ dice, effect, deck, rows }) => ({
    dice: `${dice}`,
    effect: `${effect}`,
    deck: Boolean(deck),
    rows: rows.map(({ roll, result, effect, worth }) => (
      { roll: `${roll}`, result: `${result}`, effect: `${effect}`, worth: `${worth}` }
    )),
  });
  const sheets = Object.entries(tables).map(([name, sheet]) => [name, sheet && shaped(sheet)]);
  const texts = Object.entries({ tallies, text, game }).filter(([, v]) => typeof v === "string");
  return { tables: Object.fromEntries(sheets), ...Object.fromEntries(texts) };
}

/**
 * FNV-1a, since the browser's own digests are missing on a page served by plain HTTP.
 * @param {URLSearchParams} words
 */
function digest(words) {
  let hash = 0x811c9dc5;
  for (const letter of `${words}`) hash = Math.imul(hash ^ letter.charCodeAt(0), 0x01000193);
  return (hash >>> 0).toString(36);
}

/** @param {Blob} blob */
export async function base64(blob) {
  const bytes = new Uint8Array(await blob.arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

/** @param {string} text */
async function packed(text) {
  const stream = new Blob([text]).stream().pipeThrough(new CompressionStream("deflate"));
  const letters = await base64(await new Response(stream).blob());
  return letters.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** @param {string} letters */
function unpacked(letters) {
  const binary = atob(letters.replaceAll("-", "+").replaceAll("_", "/"));
  let size = 0;
  const limit = new TransformStream({
    transform(chunk, out) {
      size += chunk.length;
      if (size > MOST_BYTES) throw new RangeError("too big");
      out.enqueue(chunk);
    },
  });
  const stream = new Blob([Uint8Array.from(binary, (letter) => letter.charCodeAt(0))]).stream();
  const inflated = stream.pipeThrough(new DecompressionStream("deflate")).pipeThrough(limit);
  return new Response(inflated).text();
}
