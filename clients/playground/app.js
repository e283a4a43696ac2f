// The playground's state, and what happens when it changes.
/** @import { Format, Op, Param } from "../js/filterd.js" */
import { Filterd, FilterdError } from "../js/filterd.js";
import { openCatalogue } from "./catalogue.js";
import { field, valueControl } from "./controls.js";
import { curlLine } from "./curl.js";
import { find, offerDownload } from "./dom.js";
import { acceptImages } from "./intake.js";
import { followChanges } from "./latest.js";
import { formatAddress, formatSteps, newStep, outputOptions, parseAddress, partNames } from "./pipeline.js";
import { drawLogo, drawSample } from "./sample.js";
import { StepList } from "./steps.js";
import { clearPictures, showBusy, showFailure, showPicture, showSuccess } from "./viewer.js";

const FIRST_PIPELINE = "blur:1/sobel/brightness:3";
/** @type {Param} */
const QUALITY = { name: "quality", type: "int", min: 1, max: 100, default: "85" };
const BASE = new URL(".", location.href);

const problem = find("problem", HTMLElement);
const curl = find("curl", HTMLElement);
const quality = find("quality", HTMLElement);
const tokenBox = find("token", HTMLInputElement);
const tokenDialog = find("token-dialog", HTMLDialogElement);
const formatButtons = find("format", HTMLElement).querySelectorAll("input");

const [sample, sampleLogo] = await Promise.all([drawSample(), drawLogo()]);
/** @type {Map<string, File>} */
const chosenParts = new Map();
/** @type {Op[]} */
let ops = [];
let pipeline = parseAddress("", ops);
let image = sample;
/** @type {File | undefined} */
let shownImage;
let token = sessionStorage.getItem("filterd-token") ?? "";

const changed = followChanges(update, showBusy, saveAddress);
/** @param {string} name */
const partFile = (name) => chosenParts.get(name) ?? sampleLogo;
const stepList = new StepList(partFile, (name, file) => chosenParts.set(name, file), changed);

/** @param {AbortSignal} signal */
async function update(signal) {
  const client = new Filterd(BASE, { token });
  try {
    if (ops.length === 0) {
      ops = await client.ops();
      loadAddress();
      saveAddress();
    }
    if (shownImage !== image) await showOriginal(client, image, signal);
    await showResult(client, signal);
    problem.textContent = "";
    stepList.showError();
  } catch (error) {
    if (!signal.aborted) showError(/** @type {Error} */ (error));
  }
}

/**
 * The server decodes this too, since browsers cannot show TIFF, PNM or HEIC.
 * @param {Filterd} client @param {File} file @param {AbortSignal} signal
 */
async function showOriginal(client, file, signal) {
  shownImage = undefined;
  clearPictures();
  await showPicture("before", (await client.filter(file, "", { signal })).blob, file.size, signal);
  shownImage = file;
}

/** @param {Filterd} client @param {AbortSignal} signal */
async function showResult(client, signal) {
  const parts = Object.fromEntries(partNames(pipeline.steps).map((name) => [name, partFile(name)]));
  const output = `${image.name.replace(/\.[^.]*$/, "")}-filtered.${pipeline.format.replace("jpeg", "jpg")}`;
  const url = `${BASE}v1/filter/${formatAddress(pipeline)}`;
  curl.textContent = curlLine({ url, image, parts, output, hasToken: token !== "" });

  const options = { ...outputOptions(pipeline), parts, signal };
  const { blob, timing } = await client.filter(image, formatSteps(pipeline.steps), options);
  await showPicture("after", blob, blob.size, signal);
  showSuccess(blob, output, timing);
  stepList.showTimes(timing.steps);
}

/** @param {Error} error */
function showError(error) {
  const refusal = error instanceof FilterdError ? error : undefined;
  showFailure();
  stepList.showTimes([]);
  const isAtStep = stepList.showError(refusal?.step, error.message);
  problem.textContent = isAtStep ? "" : (refusal?.message ?? `No result from the server: ${error.message}`);
  if (refusal?.status === 401) {
    problem.textContent = token ? "The server refused that token." : "This server needs a token.";
    if (!tokenDialog.open) tokenDialog.showModal();
  }
}

function loadAddress() {
  pipeline = parseAddress(location.hash.slice(1) || FIRST_PIPELINE, ops);
  stepList.edit(pipeline.steps);
  const inputs = valueControl(QUALITY, String(pipeline.quality ?? QUALITY.default), (value) => {
    pipeline.quality = Number(value);
    changed();
  });
  quality.replaceChildren(field(QUALITY, inputs));
  showFormat();
}

/** A lone slash stands for no steps, since an empty address means a first visit. */
function saveAddress() {
  if (ops.length) history.replaceState(null, "", `#${formatAddress(pipeline) || "/"}`);
}

function showFormat() {
  for (const button of formatButtons) button.checked = button.value === pipeline.format;
  quality.hidden = pipeline.format === "png";
}

/** @param {File} file */
function useImage(file) {
  image = file;
  const link = find("source-name", HTMLAnchorElement);
  link.textContent = file.name;
  offerDownload(link, file, file.name);
  changed();
}

function copyCurl() {
  const button = find("copy", HTMLElement);
  getSelection()?.selectAllChildren(curl);
  // navigator.clipboard is missing on plain HTTP, which is how a server on another machine is usually reached.
  button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

for (const button of formatButtons) {
  button.onchange = () => {
    pipeline.format = /** @type {Format} */ (button.value);
    showFormat();
    changed();
  };
}
window.onhashchange = () => {
  loadAddress();
  changed();
};
find("token-form", HTMLFormElement).onsubmit = () => {
  token = tokenBox.value.trim();
  sessionStorage.setItem("filterd-token", token);
  changed();
};
find("token-open", HTMLElement).onclick = () => tokenDialog.showModal();
find("add", HTMLElement).onclick = () => openCatalogue(ops, (op) => stepList.add(newStep(op)));
find("sample", HTMLElement).onclick = () => useImage(sample);
find("copy", HTMLElement).onclick = copyCurl;
tokenBox.value = token;
acceptImages(useImage);
useImage(sample);
