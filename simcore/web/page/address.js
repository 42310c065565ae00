/**
 * The address holds everything. It is all after the #, which no server sees. A digest comes
 * first, so that a link which has lost its end can be told from one that had no more to say.
 * @import {Opening, State} from "./types.js"
 */
import { canonical } from "./dom.js";
import { editsIn, fresh, hasEdits } from "./work.js";

const MOST_BYTES = 5_000_000;
/** Firefox allows an address of 1 MiB, and other browsers more. */
export const LONGEST_ADDRESS = 1_000_000;
/** What a link of ours can name, besides settings. Anything else was added on its way. */
const OURS = [
  "system", "deadline", "aim", "edition", "table", "journey", "sliders", "edits", "view",
];
/** What social sites add to the links that are posted on them. It goes without a word. */
const TRACKER = /^(utm_\w+|\w+clid|ref|igsh|si)$/;
const DAMAGED =
  "This link was cut short or changed on its way, so these may not be the sender's figures.";
const NO_EDITS =
  "The link's tables and rules could not be read, and are left out. Ask for it again.";
const MAYBE_CUT =
  "This address does not end as a saved one does. It may have been cut short: check the settings.";

/** @param {State} state */
export async function addressOf({ work, place }) {
  const { system, edition, settings, deadline, aim, ...edits } = work;
  const { view, ...looking } = place;
  const isPacked = hasEdits(work) || work.log || work.card || work.trips?.length;
  const pairs = [
    ["system", system],
    ...Object.entries(settings).map(([name, value]) => [`set.${name}`, value]),
    ...Object.entries({ deadline, aim, edition, ...looking }),
    ["edits", isPacked ? await packed(JSON.stringify(edits)) : ""],
    ["view", view],
  ];
  const words = new URLSearchParams(pairs.filter(([, value]) => value));
  return `${location.origin}${location.pathname}#check=${digest(words)}&${words}`;
}

/**
 * What an address says, and what is wrong with it. It has no state if it is bare.
 * @param {URL} address
 * @param {Opening["systems"]} systems those that are here. The first is taken if it names none.
 * @returns {Promise<{state?: State, warnings: string[]}>}
 */
export async function stateAt(address, systems) {
  // Release 0.1.0 kept its settings after a ?, with no digest.
  const isBookmark = address.hash.length < 2;
  const text = isBookmark ? address.search.slice(1) : address.hash.slice(1).split("?")[0];
  const words = new URLSearchParams(text.replace(/&(amp;)+/g, "&"));
  const named = words.get("system") || systems[0].name;
  const known = systems.find(({ name }) => canonical(name) === canonical(named));
  const check = isBookmark ? null : words.get("check");
  words.delete("check");

  /** @param {string} name */
  const isOurs = (name) =>
    OURS.includes(name) || name.startsWith("set.") || known?.settings.includes(canonical(name));
  const foreign = [...new Set(words.keys())].filter((name) => !isOurs(name));
  foreign.forEach((name) => words.delete(name));
  const isWhole = isBookmark ? !words.size || words.has("view") : check === digest(words);
  const warnings = isWhole ? [] : [isBookmark ? MAYBE_CUT : DAMAGED];
  const unknown = foreign.filter((name) => !TRACKER.test(name)).join(", ");
  if (unknown) warnings.push(`This address also has ${unknown}, which is no setting here.`);
  if (!words.size) return { warnings };

  /** @param {string} name */
  const given = (name) => words.get(name) ?? "";
  const { work, place } = fresh(known?.name ?? named, given("edition"));
  Object.assign(work, { deadline: given("deadline"), aim: given("aim") });
  place.view = new Map([["edit", "tables"], ["take", "share"]]).get(given("view")) ?? given("view");
  for (const name of /** @type {const} */ (["table", "journey", "sliders"])) {
    place[name] = given(name);
  }
  try {
    if (given("edits")) Object.assign(work, editsIn(JSON.parse(await unpacked(given("edits")))));
  } catch {
    warnings.push(NO_EDITS);
  }
  const settings = [...words]
    .filter(([name]) => !OURS.includes(name))
    .map(([name, value]) => [canonical(name.replace(/^set\./, "")), value]);
  work.settings = Object.fromEntries(settings);
  if (Object.keys(work.settings).length < settings.length) {
    warnings.push("This address gives a setting twice. The last value is used.");
  }
  return { state: { work, place }, warnings };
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
