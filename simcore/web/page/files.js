/**
 * Uploads and downloads. Each asks the engine about the work as it is at the click.
 * @import {Opening, Reply} from "./types.js"
 */
import { base64 } from "./address.js";
import { button, field, make, part, spaced } from "./dom.js";
import { run } from "./jobs.js";
import { notify } from "./notices.js";
import { offerUndo, open, state } from "./state.js";
import { putTable, tableInView } from "./tables.js";
import { tripOf } from "./work.js";

const PICTURE_SCALE = 2;

/**
 * @param {{ask: string, [option: string]: unknown}} options
 * @param {string} refusal what to say before any problem
 * @returns {Promise<Reply | undefined>}
 */
async function asked(options, refusal) {
  const { log } = state.work;
  const work = { ...tripOf(state.work), ...(options.kind === "log" && { log }) };
  const trips = `${options.kind}`.startsWith("trips") ? state.work.trips : undefined;
  const reply = await run(`${options.ask} ${options.kind}`, { ...options, work, trips });
  const [problem] = reply?.problems ?? [];
  if (!problem) return reply;
  notify(`${refusal} ${problem.message}`, "warning until-edit");
  return undefined;
}

/**
 * Lets the engine lay something over the work. If the work has moved on meanwhile, it asks again.
 * @param {{ask: string, [option: string]: unknown}} options
 * @returns {Promise<Reply | undefined>}
 */
export async function amend(options) {
  const before = state.work;
  const reply = await asked(options, "Nothing was changed.");
  if (!reply || state.work.system !== before.system) return undefined;
  if (state.work !== before) return amend(options);
  const log = reply.work?.system === before.system ? before.log : undefined;
  if (reply.work) open({ ...reply.work, log }, {}, options.ask !== "copy");
  reply.notes?.forEach((note) => notify(note));
  return reply;
}

/** @param {string} kind */
export async function fileOf(kind) {
  const ask = kind === "report" ? kind : "file";
  return (await asked({ ask, kind }, "There is nothing to take away yet."))?.file;
}

/** @param {string} kind */
export async function download(kind) {
  const isPng = kind.endsWith("png");
  const file = await fileOf(kind.replace(/png$/, "svg"));
  if (!file) return;
  const blob = isPng ? await asPng(file.text) : new Blob([file.text], { type: file.type });
  const name = isPng ? file.name.replace(/svg$/, "png") : file.name;
  const link = make("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * @param {string} svg
 * @returns {Promise<Blob>}
 */
async function asPng(svg) {
  const image = make("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
  await image.decode();
  const canvas = new OffscreenCanvas(image.width * PICTURE_SCALE, image.height * PICTURE_SCALE);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

/**
 * The table that it is for is fixed now, and a refused file is forgotten.
 * @param {File} file
 * @param {number} mostBytes
 * @param {string} table none, for a whole set of rules
 */
async function upload(file, mostBytes, table = tableInView()) {
  const { system } = state.work;
  if (file.size > mostBytes) {
    const limit = `The limit is ${mostBytes / 1e6} MB.`;
    return void notify(`${file.name} is too big. ${limit}`, "warning until-edit");
  }
  const reply = await amend({ ask: "upload", name: file.name, data: await base64(file), table });
  if (reply?.work) offerUndo(`${file.name} is in play.`);
  const choices = (reply?.found ?? []).map(({ name, sheet }) => {
    const use = () => {
      if (state.work.system !== system) return;
      putTable(table, sheet);
      offerUndo(`${spaced(table)} now has the rows from ${file.name}.`);
    };
    return button(name, use);
  });
  if (reply?.is_only_table) choices[0].click();
  else if (choices.length) {
    notify(`Which table of ${file.name} takes the place of ${spaced(table)}?`, "note", ...choices);
  }
}

/** @param {Opening} opening */
export function wireFiles({ accepts, most_bytes }) {
  field("upload-table").accept = accepts;
  for (const input of [field("upload-table"), field("upload-rules")]) {
    input.onchange = () => {
      const [file] = input.files ?? [];
      if (file) upload(file, most_bytes, input.id === "upload-rules" ? "" : undefined);
      input.value = "";
    };
  }
  part("use-pasted").onclick = () =>
    upload(new File([field("pasted").value], "what you pasted.txt"), most_bytes);
}
