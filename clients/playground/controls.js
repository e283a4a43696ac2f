// A labelled control for each type of parameter in /v1/ops.
/** @import { Param } from "../js/filterd.js" */
/** @import { Scene } from "./ranges.js" */
import { make, setText } from "./dom.js";
import { splitOutside, unwrap, wrap } from "./parentheses.js";
import { sliderRange, usefulRange } from "./ranges.js";
import { mistakeIn, readNumber } from "./values.js";

/**
 * A control calls `set` with what the user entered, and `show` gives it a value from elsewhere.
 * @typedef {{ inputs: HTMLElement[], show: (value: string) => void, fit?: (scene: Scene) => void }} Control
 * @typedef {(param: Param, set: (value: string) => void) => Control} MakeControl
 */

/**
 * Not type=number, which reports a mistyped number as an empty one.
 * @param {string} ariaLabel @param {string} placeholder @param {boolean} [isNumber]
 */
function textBox(ariaLabel, placeholder, isNumber) {
  const box = make("input", {
    type: "text",
    ariaLabel,
    placeholder,
    spellcheck: false,
    autocapitalize: "none",
  });
  return isNumber ? Object.assign(box, { className: "number", inputMode: "decimal" }) : box;
}

/** @type {MakeControl} */
function numberControl(param, set) {
  const { name, min = 0, choices = [] } = param;
  const slider = make("input", { type: "range", ariaLabel: name });
  const box = textBox(`${name} value`, param.default ?? (param.required ? "" : "unset"), true);
  if (min < 0) box.inputMode = "text"; // A phone's keys for decimals have no minus.
  // Some numbers may be a word instead, as in threshold:otsu.
  const words = choices.map((word) => make("option", { value: word }, word));
  const mode = make("select", { ariaLabel: `${name} mode` }, make("option", { value: "" }, "set"), ...words);
  /** @type {Scene} */
  let scene = {};
  /** @type {Scene["found"]} */
  let found;

  function arrange() {
    const number = Number(readNumber(box.value || box.placeholder)) || 0;
    Object.assign(slider, sliderRange(param, number, scene), { value: String(number) });
    slider.hidden = box.hidden = mode.value !== "";
  }
  slider.oninput = () => set((box.value = slider.value));
  box.oninput = () => {
    arrange();
    set(readNumber(box.value));
  };
  mode.onchange = () => {
    if (!mode.value) box.value = String(found ?? (box.value || Number(param.example) || slider.value));
    arrange();
    set(mode.value || box.value);
  };
  return {
    inputs: words.length ? [mode, slider, box] : [slider, box],
    show(value) {
      mode.value = choices.includes(value.toLowerCase()) ? value.toLowerCase() : "";
      box.value = mode.value ? "" : value;
      arrange();
    },
    fit(next) {
      found = next.found;
      // Not on every change, or the range would move under a slider that is being dragged.
      if (String(usefulRange(param, next)) === String(usefulRange(param, scene))) return;
      scene = next;
      arrange();
    },
  };
}

/** @type {MakeControl} */
function choiceControl(param, set) {
  const select = make("select", { ariaLabel: param.name, onchange: () => set(select.value) });
  const offered = [...(param.required || param.default ? [] : [""]), ...(param.choices ?? [])];
  return {
    inputs: [select],
    show(value) {
      const current = value.toLowerCase() || (param.default ?? "");
      const choices = [...new Set([...offered, current])];
      select.replaceChildren(...choices.map((choice) => make("option", { value: choice }, choice || "auto")));
      select.value = current;
    },
  };
}

/** @type {MakeControl} */
function sizeControl(param, set) {
  const [width, height] = ["width", "height"].map((label) => textBox(label, "auto", true));
  width.oninput = height.oninput = () => {
    const size = `${width.value.trim()}x${height.value.trim()}`;
    set(size === "x" && !param.required ? "" : size);
  };
  return {
    inputs: [width, make("small", {}, "×"), height],
    show(value) {
      const [first, ...rest] = value.split(/x/i);
      width.value = first;
      height.value = rest.join("x");
    },
  };
}

/** @type {MakeControl} */
function colorControl(param, set) {
  const swatch = make("input", { type: "color", ariaLabel: `${param.name} picker` });
  const box = textBox(param.name, param.default ?? "none");
  /** @param {string} value */
  function showSwatch(value) {
    const digits = value.replace("#", "");
    const full = digits.length < 6 ? digits.replace(/./g, "$&$&") : digits;
    if (/^[\da-f]{6}/i.test(full)) swatch.value = `#${full.slice(0, 6)}`;
  }
  swatch.oninput = () => set((box.value = swatch.value.slice(1)));
  box.oninput = () => {
    showSwatch(box.value);
    set(box.value.replace("#", "").trim());
  };
  return { inputs: [swatch, box], show: (value) => showSwatch((box.value = value)) };
}

/** @type {MakeControl} */
function textControl(param, set) {
  const box = textBox(param.name, param.example ? `such as ${param.example}` : "");
  box.oninput = () => set(box.value.trim().replace(/[\s,]+/g, ","));
  return { inputs: [box], show: (value) => (box.value = value) };
}

/** The user types no outer parentheses, here or in formulas. @type {MakeControl} */
function wordsControl({ name, default: preset = "" }, set) {
  const box = name === "words" ? make("textarea", { ariaLabel: name, rows: 2 }) : textBox(name, preset);
  box.oninput = () => set(wrap(box.value));
  return { inputs: [box], show: (value) => (box.value = unwrap(value)) };
}

/** @type {MakeControl} */
function formulasControl({ name }, set) {
  const placeholder = "One formula, or a line for each channel";
  const box = make("textarea", {
    ariaLabel: name,
    placeholder,
    rows: 3,
    className: "formulas",
    spellcheck: false,
    autocapitalize: "none",
  });
  box.oninput = () =>
    set(
      box.value
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean)
        .map(wrap)
        .join(),
    );
  return { inputs: [box], show: (value) => (box.value = splitOutside(value, ",").map(unwrap).join("\n")) };
}

/** @type {Record<string, MakeControl>} */
const CONTROLS = {
  int: numberControl,
  odd: numberControl,
  real: numberControl,
  choice: choiceControl,
  size: sizeControl,
  color: colorControl,
  text: wordsControl,
  formulas: formulasControl,
};

/** @param {Param} param @param {HTMLElement[]} inputs */
export function labelled({ name, help = "" }, inputs) {
  return make("div", { className: "field", title: help }, make("span", {}, name), make("div", {}, ...inputs));
}

/** A control with its name and its error. @param {Param} param @param {(value: string) => void} set */
export function field(param, set, makeControl = CONTROLS[param.type] ?? textControl) {
  /**
   * The value that the control holds, which must not be written back over the user's typing.
   * @type {string | undefined}
   */
  let held;
  const control = makeControl(param, (value) => set((held = value)));
  const error = make("p", { className: "error" });
  const element = labelled(param, control.inputs);
  element.append(error);
  return {
    element,
    /** @param {string} value @param {Scene} scene */
    show(value, scene = {}) {
      if (value !== held) control.show((held = value));
      control.fit?.(scene);
      setText(error, mistakeIn(param, value));
      for (const input of control.inputs) input.ariaInvalid = String(error.textContent !== "");
    },
  };
}
