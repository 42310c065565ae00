/** The engine under Pyodide. `simcore site` puts the runtime beside this file. */

/** @param {string} name */
const beside = (name) => new URL(name, import.meta.url).href;

/** @param {string} name */
async function bytesOf(name) {
  const response = await fetch(beside(name), { cache: "no-cache" });
  if (!response.ok) throw new Error(`${name} is missing from this site.`);
  return response.arrayBuffer();
}

/** @param {unknown} error */
function fail(error) {
  // Of a traceback, the line that names the error. Pyodide can add advice after it.
  const lines = `${error}`.trim().split("\n");
  postMessage({ failure: lines.findLast((line) => /^[\w.]*Error\b/.test(line)) ?? lines.at(-1) });
}

async function start() {
  const [pyodide, ...archives] = await Promise.all([
    import(beside("pyodide.mjs")).then(({ loadPyodide }) => loadPyodide()),
    bytesOf("libraries.zip"),
    bytesOf("simcore.zip"),
  ]);
  for (const archive of archives) pyodide.unpackArchive(archive, "zip");
  const answer = pyodide.pyimport("simcore.web.replies").answerer();
  let hasReaders = false;

  /** @param {number} progress */
  const report = (progress) => postMessage({ progress });
  /** @param {import("./types.js").Question} question */
  async function reply(question) {
    if (question.ask === "upload" && !hasReaders) {
      pyodide.unpackArchive(await bytesOf("readers.zip"), "zip");
      pyodide.pyimport("importlib").invalidate_caches();
      hasReaders = true;
    }
    postMessage({ reply: answer(JSON.stringify(question), report) });
  }
  onmessage = ({ data }) => reply(data).catch(fail);
  postMessage({});
}

start().catch(fail);
