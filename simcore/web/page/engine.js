/**
 * Putting questions to the Python engine, on the local server or in a worker. There are two
 * lanes, so that long work never holds up a slider.
 * @import {Opening, Question, Reply} from "./types.js"
 * @typedef {(share: number) => void} Progress
 * @typedef {(question: Question, signal: AbortSignal, progress: Progress) => Promise<Reply>} Runner
 */

const SLOW = ["advice", "changes", "comparison", "strategy", "report"];
/** Slow work waits this long, in case the visitor is still typing. */
const LULL = 300;
const LONGEST_GRACE = 15_000;
const MOST_REMEMBERED = 60;
export const STOPPED = new DOMException("Stopped.", "AbortError");
/** The event by which Stop ends a worker at once, even one whose work is already unwanted. */
export const STOP = "stop";
/** The event of a worker that has started. */
export const LIVE = "live";

/** @type {{run: Runner, queue: Promise<unknown>}[]} */
let lanes = [];
/** @type {Map<string, Reply>} */
const replies = new Map();

/** @param {Opening} opening */
export function connect(opening) {
  lanes = [true, false].map((isFirst) => ({
    run: opening.engine === "server" ? onServer : inWorker(isFirst),
    queue: Promise.resolve(),
  }));
  for (const [question, reply] of opening.replies) replies.set(keyOf(question), reply);
  if (opening.engine === "server") document.body.dataset.engine = "live";
}

/**
 * The same for questions that differ only in the order of their keys.
 * @param {Question} question
 */
export function keyOf(question) {
  return JSON.stringify(question, (_, value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );
}

/**
 * @param {Question} question
 * @param {AbortSignal} signal
 * @param {Progress} progress
 * @returns {Promise<Reply>}
 */
export async function ask(question, signal, progress) {
  const key = keyOf(question);
  const isSlow = SLOW.includes(question.ask);
  const lane = lanes[Number(isSlow)];
  let reply = replies.get(key);
  if (!reply) {
    if (isSlow) await new Promise((resolve) => setTimeout(resolve, LULL));
    const turn = lane.queue.then(() => {
      signal.throwIfAborted();
      return lane.run(question, signal, progress);
    });
    lane.queue = turn.catch(() => {});
    reply = await turn;
  }
  replies.delete(key);
  if (!reply.file && !reply.problems?.length) replies.set(key, reply);
  if (replies.size > MOST_REMEMBERED) replies.delete([...replies.keys()][0]);
  signal.throwIfAborted();
  return reply;
}

/**
 * The server sends lines of progress and then the reply, and stops work if we hang up.
 * @type {Runner}
 */
async function onServer(question, signal, progress) {
  const headers = { "Content-Type": "application/json" };
  const request = { method: "POST", headers, body: JSON.stringify(question), signal };
  const response = await fetch("ask", request).catch(() => undefined);
  if (response && !response.ok) throw new Error(await response.text());
  const reader = response?.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read; (read = await reader?.read().catch(() => undefined))?.value; ) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop() ?? "";
    for (const said of lines.map((line) => JSON.parse(line))) {
      if (said.reply) return said.reply;
      if (said.failure) throw new Error(`The engine failed. ${said.failure}`);
      progress(said.progress);
    }
  }
  throw new Error("simcore app is not answering. Start it again: your work is kept here.");
}

/**
 * @param {boolean} startsAtOnce
 * @returns {Runner}
 */
function inWorker(startsAtOnce) {
  const address = new URL("worker.js", import.meta.url);
  /** @type {{worker: Worker, ready: Promise<void>} | undefined} */
  let running;
  /** Unwanted work gets as long to end by itself as a new worker would take to start. */
  let startTime = 0;

  function start() {
    const worker = new Worker(address, { type: "module" });
    const began = performance.now();
    /** @type {Promise<void>} */
    const ready = new Promise((resolve, reject) => {
      const fail = (why = "") => {
        end();
        reject(new Error(`The engine could not start. ${why || "Check your connection."}`));
      };
      worker.onerror = (event) => fail(event.message);
      worker.onmessage = ({ data }) => (data.failure ? fail(data.failure) : resolve());
    });
    const isLive = () => {
      startTime = Math.min(performance.now() - began, LONGEST_GRACE);
      document.body.dataset.engine = "live";
      dispatchEvent(new Event(LIVE));
    };
    ready.then(isLive, () => {});
    return { worker, ready };
  }

  function end() {
    running?.worker.terminate();
    running = undefined;
  }

  if (startsAtOnce) running = start();

  return async (question, signal, progress) => {
    const { worker, ready } = (running ??= start());
    await ready;
    signal.throwIfAborted();
    let grace = 0;
    const over = new AbortController();
    return new Promise((resolve, reject) => {
      const abandon = () => {
        end();
        running = start();
        reject(signal.reason ?? STOPPED);
      };
      const onAbort = () => (grace = setTimeout(abandon, startTime));
      addEventListener(STOP, abandon, { signal: over.signal });
      signal.addEventListener("abort", onAbort, { signal: over.signal });
      worker.onmessage = ({ data }) => {
        if (data.reply) return resolve(JSON.parse(data.reply));
        if (!data.failure) return progress(data.progress);
        end();
        reject(new Error(`The engine failed. ${data.failure}`));
      };
      worker.postMessage(question);
    }).finally(() => {
      clearTimeout(grace);
      over.abort();
    });
  };
}
