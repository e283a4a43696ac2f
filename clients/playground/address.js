// The page's address, which holds the steps and the options, and never the files or the token.
// What a step's text cannot hold goes into the query under the step's number: "2.f=1%2F2", "3.lost=yes".
/** @import { Catalogue, KnownStep, Pipeline } from "./pipeline.js" */
import { UNKNOWN_SIZE } from "./mapping.js";
import { formatAddress, parseAddress } from "./pipeline.js";
import { asLost, followRegions, isLost } from "./regions.js";
import { state } from "./state.js";

const FIRST_PIPELINE = "blur:1/sobel/brightness:3";

/** Browsers limit how often an address may change, so it waits for the end of a drag or of a held key. */
let isHeld = false;

/** @param {Catalogue} catalogue @returns {Pipeline} */
export function readAddress(catalogue, url = location.href) {
  const address = new URL(url).hash.slice(1) || FIRST_PIPELINE;
  const { steps, options } = parseAddress(address, catalogue);
  const aside = new URLSearchParams(address.split("?")[1]);
  const whole = steps.map((step, index) => {
    if (!step.op) return step;
    for (const { name } of step.op.params) {
      const value = aside.get(`${index + 1}.${name}`);
      if (value !== null) step.values[name] = value;
    }
    return aside.has(`${index + 1}.lost`) ? asLost(step) : step;
  });
  return { steps: followRegions(whole, UNKNOWN_SIZE), options };
}

/**
 * Whether a value is read back as itself, even with a step after it. A mistake such as 1/2 is not.
 * @param {KnownStep} step @param {string} name @param {Catalogue} catalogue
 */
function survives({ op, values }, name, catalogue) {
  const alone = { op, values: { [name]: values[name] } };
  const { steps } = parseAddress(formatAddress({ steps: [alone, alone], options: {} }, catalogue), catalogue);
  return steps.length === 2 && steps[0].op !== undefined && steps[0].values[name] === values[name];
}

/** A lone slash stands for no steps, since an empty address means a first visit. */
export function writeAddress() {
  const { draft, catalogue } = state;
  if (!catalogue || isHeld) return;
  const aside = new URLSearchParams();
  const steps = draft.steps.map((step, index) => {
    if (!step.op) return step;
    const values = { ...step.values };
    for (const name of Object.keys(values).filter((key) => values[key] && !survives(step, key, catalogue))) {
      aside.set(`${index + 1}.${name}`, values[name]);
      delete values[name];
    }
    if (isLost(step)) aside.set(`${index + 1}.lost`, "yes");
    return { op: step.op, values };
  });
  const address = formatAddress({ steps, options: draft.options }, catalogue) || "/";
  const hash = `#${address}${aside.size ? (address.includes("?") ? "&" : "?") + aside : ""}`;
  if (hash !== location.hash) history.replaceState(null, "", hash);
}

/** @param {boolean} isNowHeld */
function setHeld(isNowHeld) {
  const isReleased = isHeld && !isNowHeld;
  isHeld = isNowHeld;
  if (isReleased) writeAddress();
}

addEventListener("pointermove", (event) => setHeld(event.buttons !== 0), true);
addEventListener("keydown", (event) => setHeld(event.repeat), true);
for (const type of ["pointerup", "pointercancel", "keyup", "blur"])
  addEventListener(type, () => setHeld(false), true);
