/**
 * The editor for rule text. It shows the whole file, with any tables that were edited elsewhere.
 * @import {Form, Problem, Work} from "./types.js"
 */
import { button, field, fill, make, part, redraw } from "./dom.js";
import { amend } from "./files.js";
import { notify } from "./notices.js";
import { becomeOwnGame, edit, go, offerUndo, replace, state } from "./state.js";

/** One keystroke that takes this many letters away may have been a slip, so a copy is kept. */
const BIG_CUT = 200;

/** The latest form, if it answers the work as it is. @type {Form | undefined} */
let current;
let hasTyped = false;

/** Text that was typed over a game and has another name becomes a game of its own. */
function followName() {
  const own = current?.own_game;
  if (!own || !hasTyped || document.activeElement === field("text")) return;
  hasTyped = false;
  becomeOwnGame(own.name, own.text);
  notify(`${own.name} is now in the list at the top, under "Your games".`);
}

/**
 * @param {Form} form
 * @param {boolean} isCurrent the form answers the work as it is now
 */
export function showRules(form, isCurrent) {
  const { text, tables, tallies } = state.work;
  const isAll = text !== undefined && !Object.keys(tables).length && tallies === undefined;
  const editor = field("text");
  // Typing in a text that lacks the latest table edits would lose them.
  editor.readOnly = !isAll && !isCurrent;
  if (!editor.readOnly) fill(editor, isAll ? text : form.text);
  part("rules").dataset.whole = `${form.is_whole}`;
  // The copy behind the editor gives it its height, line numbers and marks.
  const lines = editor.value.split("\n");
  redraw(part("lines"), lines, () => lines.map((line) => make("li", {}, line)));
  redraw(part("written"), form.written, () => Object.entries(form.written).map(asWritten));
  current = isCurrent ? form : undefined;
  setTimeout(followName);
}

/** @param {[string, string]} rule */
function asWritten([name, text]) {
  const copy = button("Change this rule", async () => {
    if (!(await amend({ ask: "copy", rule: name }))) return;
    const lines = field("text").value.replaceAll('"', "").split("\n");
    focusLine(lines.findIndex((line) => line.startsWith(`${name} =`)) + 2);
  });
  return make("details", {}, make("summary", {}, name), make("pre", { tabIndex: 0 }, text), copy);
}

/** @param {Problem[]} problems */
export function markRules(problems) {
  const problem = problems.find(({ line }) => line);
  [...part("lines").children].forEach((item, n) =>
    item.classList.toggle("wrong", n + 1 === problem?.line),
  );
  field("text").ariaInvalid = `${Boolean(problem)}`;
}

/** @param {number} line */
export function focusLine(line) {
  if (state.place.view !== "rules") go({ view: "rules" });
  const editor = field("text");
  const end = editor.value.split("\n").slice(0, line).join("\n").length;
  editor.focus({ preventScroll: true });
  editor.setSelectionRange(end, end);
  part("lines").children[line - 1]?.scrollIntoView({ block: "center" });
}

/**
 * The new line keeps the last one's indent, since Tab is for moving on from the box.
 * @param {HTMLInputElement} editor
 */
function breakLine(editor) {
  const [start, end] = [editor.selectionStart ?? 0, editor.selectionEnd ?? 0];
  const line = editor.value.slice(0, start).split("\n").at(-1) ?? "";
  editor.dispatchEvent(new Event("beforeinput"));
  editor.setRangeText(`\n${/^\s*/.exec(line)?.[0]}`, start, end, "end");
  editor.dispatchEvent(new Event("input"));
}

/**
 * How many letters of `before` are gone from `after`, which differs from it in one place.
 * @param {string} before
 * @param {string} after
 */
function removed(before, after) {
  const shorter = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shorter && before[start] === after[start]) start++;
  while (start + end < shorter && before.at(-1 - end) === after.at(-1 - end)) end++;
  return before.length - start - end;
}

export function wireRules() {
  let before = "";
  part("text").onbeforeinput = () => (before = field("text").value);
  part("text").oninput = () => {
    const text = field("text").value;
    const isBigCut = removed(before, text) > BIG_CUT;
    [before, hasTyped, current] = [text, true, undefined];
    /** @param {Work} work */
    const change = (work) => {
      Object.assign(work, { text, tables: {} });
      delete work.tallies;
    };
    if (isBigCut) replace(change);
    else edit(change, "text");
  };
  part("text").onblur = () => setTimeout(followName);
  part("text").onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    breakLine(field("text"));
  };
  part("restore-all").onclick = () => {
    replace((work) => {
      work.tables = {};
      delete work.tallies;
      delete work.card;
      if (part("rules").dataset.whole === "true") delete work.text;
      else work.text = "";
    });
    offerUndo('The rules are as written again. Yours are kept under "Earlier work".');
  };
}
