/**
 * The link and the embed code.
 * @import {Form} from "./types.js"
 */
import { LONGEST_ADDRESS, addressOf } from "./address.js";
import { field, make, part, redraw } from "./dom.js";
import { STOPPED } from "./engine.js";
import { fileOf } from "./files.js";
import { confirm, notify } from "./notices.js";
import { TOO_LONG, go, state } from "./state.js";
import { tripOf } from "./work.js";

const EMBED_HEIGHT = 490;
const SLIDER_HEIGHT = 76;
/** A line of the credit, which a licence can make long. */
const LINE_HEIGHT = 19;
const LETTERS_IN_A_LINE = 85;
const LONG_LINK = 2000;

/** @type {string[]} */
let usualSliders = [];

const sliders = () => (state.place.sliders ? state.place.sliders.split(",") : usualSliders);

function link() {
  const { view } = state.place;
  const isAbout = view === "share" || view === "embed";
  return addressOf({ ...state, place: { ...state.place, view: isAbout ? "plan" : view } });
}

async function embedCode() {
  const place = { view: "embed", table: "", journey: "", sliders: sliders().join() };
  const frame = document.createElement("iframe");
  const lines = Math.floor(`${part("credit").textContent}`.length / LETTERS_IN_A_LINE);
  const height =
    EMBED_HEIGHT + SLIDER_HEIGHT * sliders().filter(Boolean).length + LINE_HEIGHT * lines;
  const address = await addressOf({ work: tripOf(state.work), place });
  Object.assign(frame, { src: address, title: "A live chart by simcore", width: "100%", height });
  frame.loading = "lazy";
  frame.setAttribute("style", "border: 0; max-width: 720px");
  return { code: frame.outerHTML, address };
}

/**
 * @param {Form} form
 * @param {string[]} idle the settings that would do nothing for a reader
 */
export async function showShare(form, idle) {
  const useful = form.controls.filter(({ name, kind }) => kind !== "route" && !idle.includes(name));
  const offered = [...useful.filter(({ main }) => main), form.deadline];
  const changed = useful.filter((c) => !c.main && c.name in state.work.settings);
  usualSliders = offered.filter(({ kind }) => kind === "slider").map((c) => c.name).slice(0, 2);
  const all = [...offered, ...changed];
  redraw(part("sliders"), all, () =>
    all.map(({ name, label }) => {
      const box = make("input", { type: "checkbox", value: name, ariaLabel: `Offer ${label}` });
      return make("label", {}, box, make("span", { ariaHidden: "true" }, label));
    }),
  );
  for (const box of part("sliders").querySelectorAll("input")) {
    box.checked = sliders().includes(box.value);
  }
  const now = state;
  const [address, embed] = await Promise.all([link(), embedCode()]);
  if (now !== state) return;
  const fits = address.length <= LONGEST_ADDRESS;
  field("link").value = fits ? address : "";
  field("embed-code").value = embed.address.length <= LONGEST_ADDRESS ? embed.code : "";
  part("long-link").hidden = !fits || address.length < LONG_LINK;
  part("no-link").hidden = fits;
  part("try-embed").setAttribute("href", embed.address);
  part("open-whole").setAttribute("href", address);
}

/** @param {string} what "link", "embed", or a kind of file */
export async function copy(what) {
  const made = { link, embed: async () => (await embedCode()).code }[what];
  const text = (async () => {
    const words = made ? await made() : (await fileOf(what))?.text;
    if (!(made && words && words.length > LONGEST_ADDRESS)) return words;
    return void notify(TOO_LONG, "warning");
  })();
  const blob = text.then((words) =>
    words === undefined ? Promise.reject(STOPPED) : new Blob([words], { type: "text/plain" }),
  );
  blob.catch(() => {});
  try {
    // Safari lets a page copy only during the click, so it is handed a promise of the text.
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
    confirm("Copied.");
  } catch {
    if ((await text) === undefined) return;
    notify("This browser would not copy it. Select the text or the address, and copy that.");
  }
}

export function wireShare() {
  part("sliders").oninput = () => {
    const boxes = [...part("sliders").querySelectorAll("input")].filter((box) => box.checked);
    go({ sliders: boxes.map((box) => box.value).join() || "," }, false);
  };
}
