// A web app in front of filterd: the browser uploads a picture here and gets an avatar back.
// The token and the steps stay on this side, so visitors can neither see nor choose them.
//
//   FILTERD_URL=http://127.0.0.1:8080 FILTERD_TOKEN=secret PORT=3000 node clients/webapp/server.js
/** @import { IncomingMessage } from "node:http" */
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { Filterd, FilterdError } from "../js/filterd.js";

/** @typedef {[status: number, type: string, body: string | Uint8Array]} Answer */

const STEPS = "srgb/cover:320x320/sharpen:0.8";
const MAX_UPLOAD_MB = 32;
const TEXT = "text/plain; charset=utf-8";

const filterd = new Filterd(process.env.FILTERD_URL, { token: process.env.FILTERD_TOKEN });

/** @param {IncomingMessage} request @returns {Promise<Answer>} */
async function makeAvatar(request) {
  const size = Number(request.headers["content-length"]);
  if (!size) return [411, TEXT, "Send a picture, with its length."];
  if (size > MAX_UPLOAD_MB * 2 ** 20) return [413, TEXT, `Choose a picture under ${MAX_UPLOAD_MB} MB.`];
  try {
    const { blob } = await filterd.filter(await buffer(request), STEPS, { format: "jpeg" });
    return [200, blob.type, new Uint8Array(await blob.arrayBuffer())];
  } catch (error) {
    // These three are about the visitor's file. Anything else is for our log, not for them.
    if (error instanceof FilterdError && [413, 415, 422].includes(error.status))
      return [error.status, TEXT, error.message];
    console.error(error);
    return [502, TEXT, "Pictures cannot be processed right now. Try again later."];
  }
}

/** @param {string} name @param {string} type @returns {Promise<Answer>} */
async function readPage(name, type) {
  return [200, type, await readFile(new URL(name, import.meta.url))];
}

/** @param {IncomingMessage} request @returns {Promise<Answer>} */
async function route(request) {
  if (request.url === "/avatar" && request.method === "POST") return makeAvatar(request);
  if (request.url === "/") return readPage("index.html", "text/html");
  if (request.url === "/page.js") return readPage("page.js", "text/javascript");
  return [404, TEXT, "Not found."];
}

const port = Number(process.env.PORT ?? 3000);
createServer(async (request, response) => {
  const [status, type, body] = await route(request);
  response.writeHead(status, { "Content-Type": type, "X-Content-Type-Options": "nosniff" }).end(body);
}).listen(port, "127.0.0.1", () => console.log(`Open http://127.0.0.1:${port}`));
