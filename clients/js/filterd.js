// Client for the filterd image service, for browsers and Node. filterd.d.ts documents it.
/** @import * as Api from "./filterd.js" */

/** @implements {Api.FilterdError} */
export class FilterdError extends Error {
  name = "FilterdError";

  /** @param {Api.Problem} problem @param {string} [requestId] */
  constructor(problem, requestId) {
    super(problem.detail);
    this.status = problem.status;
    this.code = problem.code;
    this.step = problem.step;
    this.output = problem.output;
    this.requestId = requestId;
  }
}

// The options that go into each route's query, where minArea is spelt min_area.
const DECODING = ["depth", "range", "raw", "axes", "page"];
const ENCODING = [
  "quality",
  "subsampling",
  "progressive",
  "lossless",
  "colors",
  "dither",
  "effort",
  "metadata",
];
const TENSOR = ["layout", "dtype", "mean", "std"];
const BLOBS = ["minArea", "maxArea", "limit", "labels"];
const QUERY = {
  filter: [...DECODING, "format", "frames", ...ENCODING, ...TENSOR],
  multi: [...DECODING, ...ENCODING, ...TENSOR, ...BLOBS],
  stats: DECODING,
  blobs: [...DECODING, ...BLOBS],
  hog: DECODING,
  info: [],
};

/** @implements {Api.Filterd} */
export class Filterd {
  #url;
  #headers;
  #retries;

  /** @param {string | URL} url @param {Api.ClientOptions} options */
  constructor(url = "http://127.0.0.1:8080", options = {}) {
    warnOfUnknown("new Filterd", options, ["token", "headers", "retries"]);
    const { token, headers, retries = 5 } = options;
    this.#url = String(url).replace(/\/+$/, "");
    this.#headers = mergeHeaders(token ? { Authorization: `Bearer ${token}` } : {}, headers);
    this.#retries = retries;
  }

  /** @type {Api.Filterd["filter"]} */
  async filter(image, steps, options) {
    const reply = await this.#post("filter", image, steps, options);
    return makeResult(await reply.blob(), JSON.parse(reply.headers.get("X-Image") ?? "{}"), reply.headers);
  }

  /** @type {Api.Filterd["multi"]} */
  async multi(image, outputs, steps, options) {
    const reply = await this.#post("multi", image, steps, options, listOutputs(outputs));
    const form = await reply.formData();
    const file = (/** @type {string} */ name) => /** @type {Blob} */ (form.get(name));
    /** @type {(Api.About & { name: string })[]} */
    const made = JSON.parse(await file("manifest.json").text()).outputs;
    return Object.fromEntries(
      made.map((about) => [about.name, makeResult(file(about.name), about, reply.headers)]),
    );
  }

  /** @type {Api.Filterd["info"]} */
  async info(image, options) {
    return (await this.#post("info", image, "", options)).json();
  }

  /** @type {Api.Filterd["stats"]} */
  async stats(image, steps, options) {
    return (await this.#post("stats", image, steps, options)).json();
  }

  /** @type {Api.Filterd["blobs"]} */
  async blobs(image, steps, options) {
    return (await this.#post("blobs", image, steps, options)).json();
  }

  /** @type {Api.Filterd["hog"]} */
  async hog(image, steps, options) {
    return (await this.#post("hog", image, steps, options)).json();
  }

  /** @type {Api.Filterd["ops"]} */
  async ops() {
    return (await (await this.#send("ops", { headers: this.#headers })).json()).ops;
  }

  /**
   * @param {keyof QUERY} route @param {Api.Source} image @param {Api.Steps} steps
   * @param {Api.CallOptions} options @param {object[]} outputs
   */
  #post(route, image, steps = "", options = {}, outputs = []) {
    warnOfUnknown(route, options, [...QUERY[route], "parts", "headers", "signal", "requestId"]);
    const { parts = {}, signal, requestId } = options;
    const query = new URLSearchParams();
    for (const name of QUERY[route]) {
      const value = Reflect.get(options, name);
      if (value !== undefined)
        query.set(snakeCase(name), value === true ? "yes" : value === false ? "no" : String(value));
    }
    const path = `${route}/${typeof steps === "string" ? encodeSteps(steps) : ""}?${query}`;
    const body = makeBody(image, { pipeline: typeof steps === "string" ? [] : steps, outputs }, parts);
    const headers = mergeHeaders(this.#headers, options.headers);
    headers.delete("Content-Type"); // fetch sets it, with a form's boundary.
    if (route === "multi") headers.set("Accept", "multipart/form-data");
    if (requestId) headers.set("X-Request-Id", requestId);
    return this.#send(path, { method: "POST", body, headers, signal });
  }

  /** @param {string} path @param {RequestInit} init */
  async #send(path, init) {
    for (let attempt = 0; ; attempt++) {
      const reply = await fetch(`${this.#url}/v1/${path}`, init);
      if (reply.ok) return reply;
      const error = await readError(reply);
      if (reply.status !== 503 || attempt >= this.#retries) throw error;
      await sleep(1000 * (Number(reply.headers.get("Retry-After")) || 1), init.signal);
    }
  }
}

/** @param {string} call @param {object} options @param {string[]} known */
function warnOfUnknown(call, options, known) {
  for (const [name, value] of Object.entries(options))
    if (value !== undefined && !known.includes(name))
      console.warn(`filterd: ${call}() ignores the option "${name}"; it takes ${known.join(", ")}`);
}

/** @param {HeadersInit} common @param {HeadersInit} [overriding] */
function mergeHeaders(common, overriding) {
  const merged = new Headers(common);
  new Headers(overriding).forEach((value, name) => merged.set(name, value));
  return merged;
}

/** @param {string} name */
function snakeCase(name) {
  return name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
}

/** @param {Record<string, Api.Steps> | Api.Output[]} outputs */
function listOutputs(outputs) {
  if (!Array.isArray(outputs)) return Object.entries(outputs).map(([name, steps]) => ({ name, steps }));
  return outputs.map((output) =>
    Object.fromEntries(Object.entries(output).map(([name, value]) => [snakeCase(name), value])),
  );
}

/** @param {string} steps */
function encodeSteps(steps) {
  // fetch would resolve these, and so drop a step or leave the route.
  if (/(^|\/)\.\.?(\/|$)/.test(steps)) throw new TypeError(`"." and ".." are not steps: ${steps}`);
  return encodeURI(steps).replace(/[?#]/g, encodeURIComponent);
}

/** @param {Api.Source} image @param {Record<string, object[]>} lists @param {Record<string, Api.Source>} parts */
function makeBody(image, lists, parts) {
  const fields = Object.entries(lists).filter(([, list]) => list.length > 0);
  if (fields.length === 0 && Object.keys(parts).length === 0) return toBlob(image);
  const form = new FormData();
  for (const [name, list] of fields) form.set(name, JSON.stringify(list));
  for (const [name, source] of Object.entries({ ...parts, image })) form.set(name, toBlob(source), name);
  return form;
}

/** @param {Api.Source} source */
function toBlob(source) {
  if (source instanceof Blob) return source;
  if (source instanceof ArrayBuffer || ArrayBuffer.isView(source))
    return new Blob([/** @type {BlobPart} */ (source)]);
  throw new TypeError(
    `An image must be a Blob, ArrayBuffer or Uint8Array, not ${typeof source}; read the file first`,
  );
}

/** @param {Blob} blob @param {Api.About} about @param {Headers} headers @returns {Api.Result} */
function makeResult(blob, about, headers) {
  const timing = JSON.parse(headers.get("X-Timing") ?? "{}");
  return { ...about, blob, timing, requestId: headers.get("X-Request-Id") ?? "" };
}

/** @param {Response} reply */
async function readError(reply) {
  const { status, statusText, headers, url } = reply;
  const text = await reply.text();
  // A proxy in between words its errors in its own way.
  const problem = headers.get("Content-Type")?.startsWith("application/problem+json")
    ? JSON.parse(text)
    : { status, code: "http_error", detail: `${new URL(url).host} answered ${status} ${statusText}` };
  return new FilterdError(problem, headers.get("X-Request-Id") ?? undefined);
}

/** @param {number} ms @param {AbortSignal | null} [signal] @returns {Promise<void>} */
function sleep(ms, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, ms);
    signal?.addEventListener("abort", abort, { once: true });
  });
}
