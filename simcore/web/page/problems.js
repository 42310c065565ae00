/**
 * What keeps the figures from being worked out. It shows in every view, with a way to the place.
 * @import {Problem} from "./types.js"
 */
import { button, make, part, redraw } from "./dom.js";
import { focusLine } from "./rules.js";
import { focusSetting } from "./settings.js";
import { edit, go, state } from "./state.js";
import { focusRow } from "./tables.js";

const MOST_SHOWN = 3;

/**
 * @param {Problem} problem
 * @param {() => void} retry
 */
function wayOut(problem, retry) {
  const { setting, table, line } = problem;
  if (line && (!table || state.place.view === "rules")) {
    return button(`Go to line ${line}`, () => focusLine(line));
  }
  if (table) return button("Go to the table", () => focusRow(problem));
  if (!setting) return button("Try again", retry);
  if (!part(`setting-${setting}`)) {
    return button("Leave it out", () => edit((work) => delete work.settings[setting]));
  }
  return button("Go to the setting", () => {
    if (state.place.view !== "embed") go({ view: "plan" });
    focusSetting(setting, problem.stage);
  });
}

/**
 * @param {Problem} problem
 * @param {() => void} retry
 */
export function problemBox(problem, retry) {
  return make(
    "div",
    { className: "message mistake" },
    make("p", {}, problem.message),
    wayOut(problem, retry),
    Boolean(problem.marked) && make("pre", {}, problem.marked),
    Boolean(problem.names) &&
      make("details", {}, make("summary", {}, "The names that you can use"), problem.names),
  );
}

/**
 * @param {Problem[]} problems
 * @param {() => void} retry
 */
export function showProblems(problems, retry) {
  redraw(part("problems"), [problems, state.place.view], () =>
    problems.slice(0, MOST_SHOWN).map((problem) => problemBox(problem, retry)),
  );
  document.body.classList.toggle("blocked", problems.length > 0);
}
