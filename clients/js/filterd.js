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
    this.requestId = requestId;
  }
}

/** @implements {Api.Filterd} */
export class Filterd {
  #url;
  #token;
  #retries;

  /** @param {string | URL} url @param {Api.ClientOptions} options */
  constructor(url = "http://127.0.0.1:8080", { token, retries = 5 } = {}) {
    this.#url = String(url).replace(/\/+$/, "");
    this.#token = token;
    this.#retries = retries;
  }

  /** @type {Api.Filterd["filter"]} */
  async filter(image, steps, options = {}) {
    const { format, quality, depth } = options;
    const reply = await this.#post("filter", image, steps, { format, quality, depth }, options);
    return {
      blob: await reply.blob(),
      timing: JSON.parse(reply.headers.get("X-Timing") ?? "{}"),
      requestId: reply.headers.get("X-Request-Id") ?? "",
    };
  }

  /** @type {Api.Filterd["stats"]} */
  async stats(image, steps, options) {
    return (await this.#post("stats", image, steps, {}, options)).json();
  }

  /** @type {Api.Filterd["blobs"]} */
  async blobs(image, steps, options = {}) {
    const query = { min_area: options.minArea, limit: options.limit };
    return (await this.#post("blobs", image, steps, query, options)).json();
  }

  /** @type {Api.Filterd["hog"]} */
  async hog(image, steps, options) {
    return (await this.#post("hog", image, steps, {}, options)).json();
  }

  /** @type {Api.Filterd["ops"]} */
  async ops() {
    return (await (await this.#send("ops", {})).json()).ops;
  }

  /**
   * @param {string} route @param {Api.Source} image @param {Api.Steps | undefined} steps
   * @param {Record<string, string | number | undefined>} query @param {Api.CallOptions} options
   */
  #post(route, image, steps = "", query, { parts = {}, signal, requestId } = {}) {
    const search = new URLSearchParams();
    for (const [key, value] of Object.entries(query)) if (value !== undefined) search.set(key, String(value));
    const path = `${route}/${typeof steps === "string" ? encodeSteps(steps) : ""}?${search}`;
    return this.#send(path, { method: "POST", body: makeBody(image, steps, parts), signal }, requestId);
  }

  /** @param {string} path @param {RequestInit} init @param {string} [requestId] */
  async #send(path, init, requestId) {
    const headers = new Headers();
    if (this.#token) headers.set("Authorization", `Bearer ${this.#token}`);
    if (requestId) headers.set("X-Request-Id", requestId);
    for (let attempt = 0; ; attempt++) {
      const reply = await fetch(`${this.#url}/v1/${path}`, { ...init, headers });
      if (reply.ok) return reply;
      const error = await readError(reply);
      if (reply.status !== 503 || attempt >= this.#retries) throw error;
      await sleep(1000 * (Number(reply.headers.get("Retry-After")) || 1), init.signal);
    }
  }
}

/** @param {string} steps */
function encodeSteps(steps) {
  // fetch would resolve these, and so drop a step or leave the route.
  if (/(^|\/)\.\.?(\/|$)/.test(steps)) throw new TypeError(`"." and ".." are not steps: ${steps}`);
  return encodeURI(steps).replace(/[?#]/g, encodeURIComponent);
}

/** @param {Api.Source} image @param {Api.Steps} steps @param {Record<string, Api.Source>} parts */
function makeBody(image, steps, parts) {
  const isListed = typeof steps !== "string" && steps.length > 0;
  if (!isListed && Object.keys(parts).length === 0) return toBlob(image);
  const form = new FormData();
  if (isListed) form.set("pipeline", JSON.stringify(steps));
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
