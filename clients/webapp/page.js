// Uploads straight to filterd by a signed link, and shows the set of sizes that comes back.
// A real app would go on to store the files, and keep the placeholder in its database.
const picker = /** @type {HTMLInputElement} */ (document.querySelector("input"));
const message = /** @type {HTMLElement} */ (document.querySelector("p"));
const section = /** @type {HTMLElement} */ (document.querySelector("section"));
const [picture, placeholder] = document.images;

// What a visitor can put right, by the error's code. filterd's own wording is for developers.
const ADVICE = new Map([
  ["no_image", "That file is empty. Choose another."],
  ["unknown_format", "That file is not a picture. Choose a JPEG, PNG, WebP or HEIC file."],
  ["damaged_image", "That picture is damaged. Choose another."],
  ["cannot_apply", "That kind of picture cannot be used. Choose another."],
  ...["body_too_large", "image_too_large", "too_much_work"].map(
    (code) => /** @type {const} */ ([code, "That picture is too large. Choose a smaller one."]),
  ),
]);
const OUR_FAULT = "The picture could not be uploaded. Try again in a moment.";

/** Time for the server, and for the upload on a line of 50 kB/s. @param {File} file */
const patienceMs = (file) => 20_000 + Math.ceil(file.size / 50);

/** @typedef {{ name: string, width: number, height: number, file: Blob }} Output */

/** @param {File} file @param {AbortSignal} signal @returns {Promise<Output[]>} */
async function upload(file, signal) {
  const { link } = await (await fetch("upload-link", { method: "POST", signal })).json();
  const headers = { Accept: "multipart/form-data" };
  const reply = await fetch(link, { method: "POST", body: file, headers, signal });
  if (!reply.ok) {
    const { code, detail } = await reply.json();
    throw new Error(detail, { cause: code });
  }
  const form = await reply.formData();
  const { outputs } = JSON.parse(await /** @type {Blob} */ (form.get("manifest.json")).text());
  return outputs.map((/** @type {Output} */ output) => ({ ...output, file: form.get(output.name) }));
}

/** @type {string[]} */
let shownUrls = [];

/** @param {Output[]} outputs the sizes in rising order, and then the placeholder */
function show(outputs) {
  shownUrls.forEach(URL.revokeObjectURL);
  shownUrls = outputs.map(({ file }) => URL.createObjectURL(file));
  // A small picture is never enlarged, so several sizes may have one width.
  const byWidth = new Map(outputs.slice(0, -1).map(({ width }, at) => [width, shownUrls[at]]));
  const { width, height } = outputs[outputs.length - 2];
  Object.assign(picture, { width, height, sizes: `min(100vw, ${Math.min(width, 640)}px)` });
  picture.srcset = [...byWidth].map(([pixels, url]) => `${url} ${pixels}w`).join(", ");
  placeholder.src = shownUrls[shownUrls.length - 1];
  section.hidden = false;
}

let latest = new AbortController();

picker.addEventListener("change", async () => {
  const file = picker.files?.[0];
  if (!file) return;
  picker.value = ""; // Or choosing the same file again would be no change.
  latest.abort();
  const { signal } = (latest = new AbortController());
  message.textContent = `Uploading ${file.name}…`;
  try {
    const outputs = await upload(file, AbortSignal.any([signal, AbortSignal.timeout(patienceMs(file))]));
    signal.throwIfAborted();
    show(outputs);
    message.textContent = "";
  } catch (error) {
    if (signal.aborted) return;
    console.error(error);
    message.textContent = ADVICE.get(String(/** @type {Error} */ (error).cause)) ?? OUR_FAULT;
  }
});
