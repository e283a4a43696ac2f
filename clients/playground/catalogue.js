// The dialog that offers every operation, by family, with a search box.
/** @import { Op } from "../js/filterd.js" */
import { find, make } from "./dom.js";

const dialog = find("catalogue", HTMLDialogElement);
const search = find("search", HTMLInputElement);
const families = find("families", HTMLElement);

/** What people call a step or a family, besides its name. @type {Partial<Record<string, string>>} */
const OTHER_NAMES = {
  gray: "black and white, monochrome, desaturate",
  threshold: "black and white, binary, binarize",
  adaptive: "black and white, binary, binarize, scan",
  edge: "edge detection, edge detector, find edges, outline",
  denoise: "remove noise, reduce noise, despeckle",
  redact: "censor, black out, number plate, face",
  overlay: "logo, watermark",
  text: "caption, label, title",
  fit: "thumbnail",
  calc: "formula, expression, maths",
  deskew: "straighten",
};

/** One spelling for words that have several, and no plural. @param {string} text */
function plain(text) {
  return text
    .toLowerCase()
    .replace(/gr[ae]y(scale)?/g, "gray")
    .replaceAll("colour", "color")
    .replace(/s\b/g, "");
}

/**
 * The best match comes first, so that Enter takes it: by name, by another name, by family, then by summary.
 * @param {Op[]} ops
 */
function matches(ops) {
  const text = plain(search.value.trim());
  const hasAllWords = (/** @type {string} */ place) =>
    text.split(/[\s&-]+/).every((word) => plain(place).includes(word));
  /** @param {Op} op */
  function rank({ name, family, summary }) {
    const others = `${OTHER_NAMES[name] ?? ""} ${OTHER_NAMES[family] ?? ""}`;
    return [
      plain(name) === text,
      ...[name, others, family, `${name} ${family} ${summary}`].map(hasAllWords),
    ].indexOf(true);
  }
  return ops.filter((op) => rank(op) >= 0).sort((a, b) => rank(a) - rank(b));
}

/** @param {Op[]} ops @param {(op: Op) => void} choose */
function list(ops, choose) {
  const found = matches(ops);
  const sections = [...new Set(found.map((op) => op.family))].map((family) => {
    const buttons = found
      .filter((op) => op.family === family)
      .map((op) =>
        make("button", { value: op.name, onclick: () => choose(op) }, op.name, make("small", {}, op.summary)),
      );
    return make("section", {}, make("h2", {}, family), ...buttons);
  });
  families.replaceChildren(...sections);
}

/** The arrows move from the search box through the steps, in their order. @param {KeyboardEvent} event */
function moveFocus(event) {
  const places = [search, ...families.querySelectorAll("button")];
  const at = places.findIndex((place) => place === event.target);
  const by = { ArrowDown: 1, ArrowUp: -1, ...(at > 0 && { ArrowRight: 1, ArrowLeft: -1 }) }[event.key];
  if (!by) return;
  event.preventDefault();
  places[at + by]?.focus();
}
dialog.onkeydown = moveFocus;

/** @param {Op[]} ops @param {(op: Op) => void} chosen */
export function openCatalogue(ops, chosen) {
  /** @param {Op} op */
  const choose = (op) => {
    dialog.close();
    chosen(op);
  };
  search.value = "";
  search.oninput = () => list(ops, choose);
  search.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    families.querySelector("button")?.click();
  };
  list(ops, choose);
  dialog.showModal();
}
