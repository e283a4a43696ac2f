// A labelled control for each type of parameter in /v1/ops.
/** @import { Param } from "../js/filterd.js" */
import { make } from "./dom.js";

/** @typedef {(param: Param, value: string, set: (value: string) => void) => HTMLElement[]} Control */

/**
 * The slider covers the useful part of a wide range; the box beside it takes all of it.
 * @param {Param} param @param {number} value
 */
function sliderRange({ type, min = 0, max = 100, example, default: preset }, value) {
  const typical = Math.abs(Number(example) || Number(preset) || 0);
  // Only positions and lengths in pixels, angles and gradient levels have a maximum above 1000.
  const wide = type === "real" ? typical * 3 : Math.min(typical * 50, 2000);
  const reach = Math.max(max > 1000 ? Math.max(wide, 360) : typical * 5 || max, Math.abs(value));
  const low = Math.max(min, type === "real" ? -reach : Math.min(value, 0));
  const high = Math.min(max, reach);
  const fine = high - low <= 10 ? 0.01 : high - low <= 100 ? 0.1 : 1;
  const step = type === "real" ? fine : type === "odd" ? 2 : 1;
  // A range input counts its steps from its minimum, which must therefore be round.
  const start = type === "real" ? (Math.ceil(low / step - 1e-9) * step).toFixed(2) : String(low);
  return { min: start, max: String(high), step: String(step) };
}

/** @type {Control} */
function numberControl(param, value, set) {
  const slider = make("input", { type: "range", ariaLabel: param.name });
  const box = make("input", {
    type: "number",
    step: "any",
    placeholder: "auto",
    ariaLabel: `${param.name} value`,
  });
  /** @param {string} number */
  const place = (number) =>
    Object.assign(slider, sliderRange(param, Number(number) || 0), { value: number || "0" });
  box.value = value;
  place(box.value);

  // Some numbers may be a word instead, as in threshold:otsu.
  const words = (param.choices ?? []).map((word) => make("option", { value: word }, word));
  const mode = make(
    "select",
    { ariaLabel: `${param.name} mode` },
    make("option", { value: "" }, "set"),
    ...words,
  );
  mode.value = param.choices?.includes(value.toLowerCase()) ? value.toLowerCase() : "";
  const showMode = () => (slider.hidden = box.hidden = mode.value !== "");
  showMode();

  slider.oninput = () => set((box.value = slider.value));
  box.oninput = () => {
    place(box.value);
    set(box.value);
  };
  mode.onchange = () => {
    showMode();
    set(mode.value || (box.value = slider.value));
  };
  return words.length ? [mode, slider, box] : [slider, box];
}

/** @type {Control} */
function choiceControl(param, value, set) {
  const current = value.toLowerCase();
  const choices = new Set([
    ...(param.required || param.default ? [] : [""]),
    ...(param.choices ?? []),
    current,
  ]);
  const options = [...choices].map((choice) => make("option", { value: choice }, choice || "auto"));
  const select = make("select", { ariaLabel: param.name, onchange: () => set(select.value) }, ...options);
  select.value = current;
  return [select];
}

/** @type {Control} */
function sizeControl(param, value, set) {
  const sides = value.toLowerCase().split("x");
  const [width, height] = ["width", "height"].map((ariaLabel, i) =>
    make("input", { type: "number", min: "1", placeholder: "auto", ariaLabel, value: sides[i] ?? "" }),
  );
  width.oninput = height.oninput = () => set(`${width.value}x${height.value}`);
  return [width, make("small", {}, "×"), height];
}

/** @type {Control} */
function colorControl(param, value, set) {
  const swatch = make("input", { type: "color", ariaLabel: `${param.name} picker` });
  const box = make("input", { value, placeholder: "none", ariaLabel: param.name, spellcheck: false });
  const showSwatch = () => {
    const digits = box.value.replace("#", "");
    const full = digits.length < 6 ? digits.replace(/./g, "$&$&") : digits;
    if (/^[\da-f]{6}/i.test(full)) swatch.value = `#${full.slice(0, 6)}`;
  };
  showSwatch();
  swatch.oninput = () => set((box.value = swatch.value.slice(1)));
  box.oninput = () => {
    showSwatch();
    set(box.value.replace("#", "").trim());
  };
  return [swatch, box];
}

/** @type {Control} */
function textControl(param, value, set) {
  const box = make("input", { value, ariaLabel: param.name, spellcheck: false, autocapitalize: "none" });
  box.oninput = () => set(box.value.trim().replace(/[\s,]+/g, ","));
  return [box];
}

/** @param {Param} param @param {File} file @param {(file: File) => void} set */
export function fileControl(param, file, set) {
  const input = make("input", {
    type: "file",
    hidden: true,
    onchange: () => input.files?.[0] && set(input.files[0]),
  });
  const properties = {
    className: "picker",
    ariaLabel: `${param.name}: ${file.name}`,
    onclick: () => input.click(),
  };
  return [make("button", properties, make("span", {}, file.name)), input];
}

/** @type {Partial<Record<Param["type"], Control>>} */
const CONTROLS = {
  int: numberControl,
  odd: numberControl,
  real: numberControl,
  choice: choiceControl,
  size: sizeControl,
  color: colorControl,
};

/** @type {Control} */
export function valueControl(param, value, set) {
  return (CONTROLS[param.type] ?? textControl)(param, value, set);
}

/** @param {Param} param @param {HTMLElement[]} inputs */
export function field({ name, help = "" }, inputs) {
  return make("div", { className: "field", title: help }, make("span", {}, name), make("div", {}, ...inputs));
}
