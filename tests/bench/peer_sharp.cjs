// The sharp peer: a process per core behind one port. CommonJS, so that NODE_PATH can say where sharp is.
const cluster = /** @type {import("node:cluster").Cluster} */ (/** @type {any} */ (require("node:cluster")));
const { once } = require("node:events");
const http = require("node:http");
const { parseArgs } = require("node:util");
const sharp = require("sharp");

const { values } = parseArgs({ options: { port: { type: "string" }, processes: { type: "string" } } });
const processes = Number(values.processes);
let allListening = false;

/** @typedef {Record<string, (image: import("sharp").Sharp) => import("sharp").Sharp>} Actions */

/** @type {Actions} */
const PIPELINES = {
  "blur:2": (image) => image.blur(2),
  "resize:640x/sharpen:1": (image) => image.resize(640).sharpen({ sigma: 1, m1: 1, m2: 1 }),
  "fit:1200x1200": (image) => image.resize(1200, 1200, { fit: "inside", withoutEnlargement: true }),
  "fit:320x320": (image) => image.resize(320, 320, { fit: "inside", withoutEnlargement: true }),
};

/** @type {Actions} */
const FORMATS = {
  "": (image) => image.png({ compressionLevel: 1 }),
  "colors=256": (image) => image.png({ palette: true }),
  "format=jpeg": (image) => image.flatten({ background: "white" }).jpeg({ quality: 85, optimiseCoding: false }),
  "format=jpeg&effort=best": (image) => FORMATS["format=jpeg"](image),
  "format=webp&frames=all": (image) => image.webp({ quality: 85 }),
  "format=webp": (image) => image.webp({ quality: 85 }),
  "format=webp&effort=fast": (image) => image.webp({ quality: 85, effort: 2 }), // Its files are nearest to filterd's.
  // On the photograph of docs/speed.md, these two qualities look like filterd's 60.
  "format=avif&quality=60": (image) => image.avif({ quality: 61, effort: 0, chromaSubsampling: "4:2:0" }),
  "format=avif&quality=60&effort=fast": (image) => image.avif({ quality: 58 }),
};

/** Decodes once, and scales the smaller sizes from the largest.
 * @param {import("sharp").Sharp} image @param {string} query */
async function fourSizes(image, query) {
  const { data, info } = await image.resize(1920).raw().toBuffer({ resolveWithObject: true });
  const raw = { width: info.width, height: info.height, channels: info.channels };
  const sizes = [1920, 1280, 640, 320].map((width) => sharp(data, { raw }).resize(width));
  return Buffer.concat(await Promise.all(sizes.map((size) => FORMATS[query](size).toBuffer())));
}

/** For equal_look.py: /encode/FORMAT?OPTIONS, with sharp's own options as JSON.
 * @param {string} url @param {Buffer} body */
function encode(url, body) {
  const [format, options] = url.replace("/encode/", "").split("?");
  const known = /** @type {keyof import("sharp").FormatEnum} */ (format);
  return sharp(body).toFormat(known, JSON.parse(decodeURIComponent(options))).toBuffer();
}

/** @param {string} url @param {Buffer} body */
function filter(url, body) {
  if (url.startsWith("/encode/")) return encode(url, body);
  const image = sharp(body, { autoOrient: true, animated: url.endsWith("frames=all") });
  // Keeping the profile, as filterd does unless asked for sRGB, spares sharp a colour conversion.
  if (!url.includes("/srgb/")) image.keepIccProfile();
  if (url.startsWith("/v1/multi/")) return fourSizes(image, url.includes(".webp") ? "format=webp" : "format=jpeg");
  const [steps, query = ""] = url.replace(/^\/v1\/filter\/(srgb\/)?/, "").split("?");
  return FORMATS[query](PIPELINES[steps](image)).toBuffer();
}

/** @param {http.IncomingMessage} request @param {http.ServerResponse} response */
function serve(request, response) {
  if (request.method === "GET") {
    const { sharp: version, vips } = sharp.versions;
    response.statusCode = allListening ? 200 : 503; // A late process would get none of wrk's connections.
    response.end(`${version}, libvips ${vips}, Node ${process.version}, ${processes} processes, PNG level 1`);
    return;
  }
  /** @type {Buffer[]} */
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () =>
    filter(request.url ?? "", Buffer.concat(chunks)).then(
      (answer) => response.end(answer),
      (error) => response.writeHead(500).end(String(error)),
    ),
  );
}

if (cluster.isPrimary) {
  const workers = Array.from({ length: processes }, () => cluster.fork());
  Promise.all(workers.map((worker) => once(worker, "listening"))).then(() =>
    workers.forEach((worker) => worker.send("all listening")),
  );
} else {
  process.on("message", () => (allListening = true));
  sharp.cache(false); // Every upload is new to a real service.
  sharp.concurrency(1); // The processes already fill the cores.
  http.createServer(serve).listen(Number(values.port), "127.0.0.1");
}
