// Checks what was typed against /v1/ops, so that a mistake is shown at its field and is never sent.
/** @import { Param } from "../js/filterd.js" */
/** @import { Catalogue, Pipeline } from "./pipeline.js" */
import { isBalanced } from "./parentheses.js";
import { suitableOptions, valueOf } from "./pipeline.js";
import { isLost, PLACE_AGAIN } from "./regions.js";

/** Reads a decimal comma, except in "1,500", which may mean either of two numbers. @param {string} typed */
export function readNumber(typed) {
  const text = typed.trim();
  return /^[+-]?[1-9]\d{0,2},\d{3}$/.test(text) ? text : text.replace(/^([+-]?\d*),(\d*)$/, "$1.$2");
}

/** @param {string} text @param {Param} param */
function isReal(text, { min = -Infinity, max = Infinity }) {
  return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text) && Number(text) >= min && Number(text) <= max;
}

/** @param {string} text @param {Param} param */
function isWhole(text, param) {
  return isReal(text, param) && Number.isInteger(Number(text));
}

/**
 * Other types are left to the server.
 * @type {Record<string, [string, (text: string, param: Param) => boolean]>}
 */
const RULES = {
  int: ["a whole number", isWhole],
  odd: ["an odd whole number", (text, param) => isWhole(text, param) && Number(text) % 2 !== 0],
  real: ["a number", isReal],
  list: ["a list of numbers", (text, param) => text.split(",").every((item) => isReal(item, param))],
  size: [
    "a width, a height or both, in whole numbers",
    (text, param) =>
      /^(?!x$)[^x]*x[^x]*$/i.test(text) && text.split(/x/i).every((side) => !side || isWhole(side, param)),
  ],
  color: ["3, 4, 6 or 8 hex digits", (text) => /^#?([\da-f]{3,4}|[\da-f]{6}|[\da-f]{8})$/i.test(text)],
  name: ["a letter and then letters, digits or _", (text) => /^[a-z]\w*$/i.test(text)],
  formulas: ["arithmetic with each parenthesis closed", (text) => text !== "" && isBalanced(text)],
  choice: ["", () => false],
};

/** What is allowed, or "" if `value` is. @param {Param} param @param {string} value */
export function mistakeIn(param, value) {
  const { name, type, required, min, max, choices = [] } = param;
  const text = value.trim();
  if (!RULES[type] || (!text && !required) || choices.includes(text.toLowerCase())) return "";
  const [kind, accepts] = RULES[type];
  if (accepts(text, param)) return "";
  const allowed = [min === undefined ? kind : `${kind} from ${min} to ${max}`, ...choices].filter(Boolean);
  return `${name} must be ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(allowed)}.`;
}

/**
 * @param {Pipeline} pipeline @param {Catalogue} catalogue
 * @returns {{ message: string, step?: number } | undefined} Steps count from 1.
 */
export function firstMistake(pipeline, catalogue) {
  const inSteps = pipeline.steps.flatMap((step, index) =>
    step.op
      ? step.op.params.map((param) => ({ message: mistakeIn(param, valueOf(step, param)), step: index + 1 }))
      : [],
  );
  const inOptions = suitableOptions(pipeline, catalogue).map((option) => ({
    message: mistakeIn(option, pipeline.options[option.name] ?? ""),
  }));
  const lost = pipeline.steps.map((step, index) => ({
    message: isLost(step) ? PLACE_AGAIN : "",
    step: index + 1,
  }));
  return [...inSteps, ...inOptions, ...lost].find(({ message }) => message);
}
