/**
 * The table editor.
 * @import {EditorTable, Form, Problem} from "./types.js"
 */
import { button, canonical, field, fill, make, part, redraw, spaced } from "./dom.js";
import { notify } from "./notices.js";
import { edit, go, offerUndo, replace, state } from "./state.js";

const CELLS = ["roll", "result", "effect", "worth"];
const BLANK = { roll: "", result: "", effect: "", worth: "" };
const PAGE = 100;

/** @type {Form} */
let form;
let rowsShown = PAGE;

/** The work's own sheets come first, since the form can be a keystroke behind. */
function sheets() {
  const all = new Map(Object.entries(form.sheets));
  for (const [name, sheet] of Object.entries(state.work.tables)) if (sheet) all.set(name, sheet);
  return all;
}

export function tableInView() {
  const names = [...sheets().keys()];
  return names.includes(state.place.table) ? state.place.table : (names[0] ?? "");
}

/**
 * @param {(sheet: EditorTable) => unknown} change
 * @param {string} control
 */
function editSheet(change, control = "") {
  const name = tableInView();
  const sheet = structuredClone(sheets().get(name));
  if (!sheet) return;
  change(sheet);
  edit((work) => (work.tables = { ...work.tables, [name]: sheet }), control && name + control);
}

/**
 * @param {number} n from 0
 * @param {boolean} isFixed a rule picks the row by its name
 * @param {string[]} columns
 */
function rowEditor(n, isFixed, columns) {
  /** @param {string} cell */
  const editor = (cell) => {
    const id = `cell-${n}-${cell}`;
    const input = make("input", { id, ariaLabel: `Row ${n + 1} ${cell}`, autocomplete: "off" });
    if (cell !== "result") Object.assign(input, { spellcheck: false, autocapitalize: "off" });
    input.readOnly = isFixed && cell === "roll";
    input.oninput = () => editSheet((sheet) => (sheet.rows[n][cell] = input.value), id);
    const className = CELLS.includes(cell) ? cell : "";
    return make("label", { className }, make("span", {}, spaced(cell)), input);
  };
  const remove = button("×", () => editSheet((sheet) => sheet.rows.splice(n, 1)), "close");
  remove.ariaLabel = `Remove row ${n + 1}`;
  return make(
    "li",
    { id: `row-${n + 1}` },
    ...CELLS.slice(0, 2).map(editor),
    columns.length > 0 && make("div", { className: "columns" }, ...columns.map(editor)),
    ...CELLS.slice(2).map(editor),
    make("span", { className: "odds" }),
    !isFixed && remove,
    make("p", { className: "problem" }),
  );
}

/** @param {Form} latest */
export function showTables(latest) {
  form = latest;
  const [all, name] = [sheets(), tableInView()];
  const sheet = all.get(name);
  const names = [...all.keys()];
  redraw(part("table"), [names, form.edited], () =>
    names.map((n) => new Option(spaced(n) + (form.edited.includes(n) ? " (edited)" : ""), n)),
  );
  part("tables").inert = !form.is_readable;
  fill(field("table"), name);
  fill(field("tallies"), state.work.tallies ?? form.tallies);
  part("sheet").hidden = part("table-picker").hidden = !sheet;
  part("no-tables").hidden = Boolean(sheet);
  part("restore-table").hidden = !form.edited.includes(name);
  if (!sheet) return;
  const isFixed = form.sheets[name]?.dice === "none" && sheet.dice === "none";
  const rows = sheet.rows.slice(0, rowsShown);
  const columns = sheet.columns ?? [];
  redraw(part("rows"), [name, rows.length, isFixed, columns], () =>
    rows.map((_, n) => rowEditor(n, isFixed, columns)),
  );
  part("rows").style.setProperty("--columns", `${columns.length}`);
  redraw(part("columns"), columns, () =>
    columns.map((each) => button(`Remove ${spaced(each)}`, () => removeColumn(each), "plain")),
  );
  rows.forEach((row, n) => {
    for (const cell of [...CELLS, ...columns]) fill(field(`cell-${n}-${cell}`), row[cell] ?? "");
    part(`row-${n + 1}`).querySelector(".odds")?.replaceChildren(form.odds[name]?.[n] ?? "");
  });
  fill(field("dice"), sheet.dice);
  fill(field("table-effect"), sheet.effect);
  field("deck").checked = sheet.deck;
  part("more-rows").hidden = rows.length === sheet.rows.length;
  part("add-row").hidden = isFixed;
}

/** @param {Problem[]} problems */
export function markTables(problems) {
  const here = problems.filter(({ table }) => form && table === tableInView());
  [part("sheet-head"), ...part("rows").children].forEach((box, row) => {
    const problem = here.find((each) => each.row === row);
    box.classList.toggle("wrong", Boolean(problem));
    box.querySelector(".problem")?.replaceChildren(problem?.message ?? "");
  });
}

/** @param {Problem} problem */
export function focusRow({ table, row }) {
  rowsShown = Math.max(rowsShown, row);
  go({ view: "tables", table });
  (part(`cell-${row - 1}-effect`) ?? part("dice")).focus();
}

/**
 * @param {string} name
 * @param {EditorTable} sheet
 */
export function putTable(name, sheet) {
  replace((work) => (work.tables = { ...work.tables, [name]: sheet }));
  go({ view: "tables", table: name }, false);
}

function addColumn() {
  const name = canonical(field("new-column").value);
  const { columns = [] } = sheets().get(tableInView()) ?? {};
  if (!name) return notify("Give the new column a name first.");
  if ([...CELLS, ...columns].includes(name)) return notify(`Each row has a ${name} already.`);
  editSheet((sheet) => {
    sheet.columns = [...columns, name];
    sheet.rows = sheet.rows.map((row) => ({ ...row, [name]: "0" }));
  });
  field("new-column").value = "";
  return part(`cell-0-${name}`)?.focus();
}

/** @param {string} name */
function removeColumn(name) {
  const sheet = structuredClone(sheets().get(tableInView()));
  if (!sheet) return;
  sheet.columns = sheet.columns?.filter((column) => column !== name);
  sheet.rows.forEach((row) => delete row[name]);
  putTable(tableInView(), sheet);
  offerUndo(`The column ${spaced(name)} is removed.`);
}

function addTable() {
  const name = canonical(field("new-table").value);
  if (!name) return notify("Give the new table a name first.");
  if (sheets().has(name)) return notify(`There is a table called ${spaced(name)} already.`);
  const rows = [{ ...BLANK, roll: "1 to 6", result: "Nothing happens" }];
  putTable(name, { dice: "1d6", effect: "", deck: false, rows });
  field("new-table").value = "";
  return field("cell-0-roll").focus();
}

export function wireTables() {
  part("table").oninput = () => {
    rowsShown = PAGE;
    go({ table: field("table").value });
  };
  part("dice").oninput = () => editSheet((sheet) => (sheet.dice = field("dice").value), "dice");
  part("table-effect").oninput = () =>
    editSheet((sheet) => (sheet.effect = field("table-effect").value), "effect");
  part("deck").oninput = () => editSheet((sheet) => (sheet.deck = field("deck").checked));
  part("tallies").oninput = () =>
    edit((work) => (work.tallies = field("tallies").value), "tallies");
  part("add-row").onclick = () => {
    rowsShown = Infinity;
    editSheet((sheet) => sheet.rows.push({ ...BLANK }));
    part("rows").lastElementChild?.querySelector("input")?.focus();
  };
  part("more-rows").onclick = () => {
    rowsShown += PAGE;
    showTables(form);
  };
  part("restore-table").onclick = () => {
    const name = tableInView();
    replace((work) => (work.tables = { ...work.tables, [name]: null }));
    offerUndo(`Your edits to ${spaced(name)} are taken out.`);
  };
  part("add-column").onsubmit = (event) => {
    event.preventDefault();
    addColumn();
  };
  part("add-table").onsubmit = (event) => {
    event.preventDefault();
    addTable();
  };
}
