/**
 * The questions now being answered. A newer one takes the place of an older one of its name, so
 * a stale reply is never shown. Long work shows its progress, and can be stopped.
 * @import {Question, Reply} from "./types.js"
 * @typedef {{key: string, control: AbortController, share?: number, isDone: boolean}} Job
 */
import { part } from "./dom.js";
import { STOP, STOPPED, ask, keyOf } from "./engine.js";

/** @type {Map<string, Job>} */
const jobs = new Map();

/**
 * @param {string} name
 * @param {Question} question
 * @param {Promise<unknown>} [after]
 * @returns {Promise<Reply | undefined>} nothing, if a newer question took its place
 */
export async function run(name, question, after) {
  drop(name);
  /** @type {Job} */
  const job = { key: keyOf(question), control: new AbortController(), isDone: false };
  const { signal } = job.control;
  jobs.set(name, job);
  /** @param {number} share */
  const progress = (share) => {
    job.share = share;
    showProgress();
  };
  showProgress();
  const stopped = new Promise((_, reject) => (signal.onabort = () => reject(signal.reason)));
  const asked = async () => {
    await after;
    let reply = await ask(question, signal, progress);
    while (reply.done) reply = await ask({ ...question, done: reply.done }, signal, progress);
    return reply;
  };
  try {
    return await Promise.race([asked(), /** @type {Promise<never>} */ (stopped)]);
  } catch (error) {
    if (jobs.get(name) !== job) return undefined;
    const { message } = /** @type {Error} */ (signal.aborted ? signal.reason : error);
    const nowhere = { marked: "", names: "", setting: "", stage: 0, table: "", row: 0, line: 0 };
    return { problems: [{ message, ...nowhere }] };
  } finally {
    job.isDone = true;
    showProgress();
  }
}

/**
 * @param {string} name
 * @param {Question} question
 */
export function wasAsked(name, question) {
  return jobs.get(name)?.key === keyOf(question);
}

/** @param {string} name */
export function drop(name) {
  const job = jobs.get(name);
  jobs.delete(name);
  job?.control.abort();
}

export function stopAll() {
  for (const job of jobs.values()) job.control.abort(STOPPED);
  dispatchEvent(new Event(STOP));
}

function showProgress() {
  const busy = [...jobs.values()].filter((job) => !job.isDone);
  const bar = /** @type {HTMLProgressElement} */ (part("progress"));
  const share = busy.find((job) => job.share && job.share < 1)?.share;
  if (share) bar.value = share;
  else bar.removeAttribute("value");
  part("working").hidden = !busy.length;
  document.body.dataset.busy = `${busy.length > 0}`;
}
