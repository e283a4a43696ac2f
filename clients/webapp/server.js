// A web app's back end. It holds the token, chooses the steps and signs a link; pictures never pass through it.
// FILTERD_URL is where browsers reach filterd, which must list this app's origin in --cors-origin.
// GALLERY is the folder that filterd has as its source `gallery`; an app would list its pictures from a database.
//
//   FILTERD_URL=http://127.0.0.1:8080 FILTERD_TOKEN=secret GALLERY=photos PORT=3000 node clients/webapp/server.js
/** @import { IncomingMessage } from "node:http" */
import { readdir, readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { signLink } from "../js/sign.js";
import { galleryPage } from "./gallery.js";

/** @typedef {[status: number, type: string, body: string | Uint8Array]} Answer */

const { FILTERD_URL = "http://127.0.0.1:8080", FILTERD_TOKEN = "", GALLERY, PORT = "3000" } = process.env;
if (!FILTERD_TOKEN) throw new Error("Set FILTERD_TOKEN to one of filterd's tokens");

const ORIGIN = `http://127.0.0.1:${PORT}`;
const RESULTS = [
  ...[320, 640, 1280].map((width) => `${width}.webp=fit:${width}x${4 * width}/sharpen:0.6`),
  "placeholder.webp=fit:24x24/blur:1",
];
const ADDRESS = `${FILTERD_URL.replace(/\/+$/, "")}/v1/multi/srgb?${RESULTS.join("&")}&quality=80`;

/** @param {string} name @param {string} type @returns {Promise<Answer>} */
async function readPage(name, type) {
  return [200, type, await readFile(new URL(name, import.meta.url))];
}

/** @param {string} folder @returns {Promise<Answer>} */
async function showGallery(folder) {
  const names = (await readdir(folder)).filter((name) =>
    /^[^.].*\.(jpe?g|png|webp|heic|avif|gif)$/i.test(name),
  );
  if (!names.length) return [404, "text/plain", "There are no pictures yet."];
  const files = names.sort().map((name) => `gallery/${name}`);
  return [
    200,
    "text/html",
    galleryPage({ base: FILTERD_URL, token: FILTERD_TOKEN }, "Sun, sea & sand", files),
  ];
}

/** @param {IncomingMessage} request @returns {Promise<Answer>} */
async function route({ method, url = "" }) {
  const [path] = url.split("?");
  // Check the visitor's session here: whoever holds a link can use it until it expires.
  if (path === "/upload-link" && method === "POST")
    return [200, "application/json", JSON.stringify({ link: signLink(ADDRESS, FILTERD_TOKEN) })];
  if (path === "/gallery" && GALLERY) return showGallery(GALLERY);
  if (path === "/") return readPage("index.html", "text/html");
  if (path === "/page.js") return readPage("page.js", "text/javascript");
  return [404, "text/plain", "Not found."];
}

createServer(async (request, response) => {
  // To a browser localhost is another origin, and not the one that filterd allows.
  if (request.headers.host === `localhost:${PORT}`)
    return response.writeHead(307, { Location: ORIGIN + request.url }).end();
  const [status, type, body] = await route(request);
  response.writeHead(status, { "Content-Type": type, "X-Content-Type-Options": "nosniff" }).end(body);
}).listen(Number(PORT), "127.0.0.1", () => console.log(`Open ${ORIGIN}`));
