/**
 * The link and the embed code.
 * @import {Form} from "./types.js"
 */
import { addressOf } from "./address.js";
import { field, make, part, redraw } from "./dom.js";
import { fileOf } from "./files.js";
import { confirm, notify } from "./notices.js";
import { go, state } from "./state.js";

const EMBED_HEIGHT = 490;
const SLIDER_HEIGHT = 76;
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
  const height = EMBED_HEIGHT + SLIDER_HEIGHT * sliders().filter(Boolean).length;
  const address = await addressOf({ ...state, place });
  Object.assign(frame, { src: address, title: "A live chart by simcore", width: "100%", height });
  frame.loading = "lazy";
  frame.setAttribute("style", "border: 0; max-width: 720px");
  return { code: frame.outerHTML, address };
}

/** @param {Form} form */
export async function showShare(form) {
  const offered = [...form.controls.filter(({ main }) => main), form.deadline];
  const changed = form.controls.filter((c) => !c.main && c.name in state.work.settings);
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
  field("link").value = address;
  field("embed-code").value = embed.code;
  part("long-link").hidden = address.length < LONG_LINK;
  part("try-embed").setAttribute("href", embed.address);
  part("open-whole").setAttribute("href", address);
}

/** @param {string} what "link", "embed", or a kind of file */
export async function copy(what) {
  const made = { link, embed: async () => (await embedCode()).code }[what];
  const text = made ? await made() : (await fileOf(what))?.text;
  if (text === undefined) return;
  try {
    await navigator.clipboard.writeText(text);
    confirm("Copied.");
  } catch {
    notify("This browser would not copy it. Select the text or the address, and copy that.");
  }
}

export function wireShare() {
  part("sliders").oninput = () => {
    const boxes = [...part("sliders").querySelectorAll("input")].filter((box) => box.checked);
    go({ sliders: boxes.map((box) => box.value).join() || "," }, false);
  };
}
