// A pipeline and its text, "blur:2/sobel?format=jpeg", which serves as address, request and curl line.
/** @import { About, Op, Param } from "../js/filterd.js" */
import { isBalanced, splitOutside, unwrap } from "./parentheses.js";

/**
 * Values stay as typed. Text that fits no operation has no `op`, and is sent for the server to explain.
 * @typedef {{ op: Op, values: Record<string, string> }} KnownStep
 * @typedef {KnownStep | { op?: undefined, text: string }} Step
 * @typedef {{ steps: Step[], options: Record<string, string> }} Pipeline
 * @typedef {Param & { formats?: string[] }} Option
 * @typedef {{ ops: Op[], options: Option[] }} Catalogue The answer of /v1/ops.
 */

/** @param {Op} op @returns {KnownStep} */
export function newStep(op) {
  const needed = op.params.filter((param) => param.required);
  return { op, values: Object.fromEntries(needed.map((param) => [param.name, param.example ?? ""])) };
}

/**
 * A copy of `steps` in which one has new values.
 * @param {Step[]} steps @param {number} index @param {Record<string, string>} values
 */
export function withValues(steps, index, values) {
  return steps.map((step, i) =>
    i === index && step.op ? { ...step, values: { ...step.values, ...values } } : step,
  );
}

/** @param {string} text @param {Op[]} ops @returns {Step} */
function parseStep(text, ops) {
  const [, name, rest] = /^([^:]*):?(.*)$/s.exec(text) ?? [];
  const op = ops.find((known) => known.name === name.toLowerCase().replace("grey", "gray"));
  if (!op) return { text };

  const list = op.params.find((param) => param.type === "list" || param.type === "formulas");
  /** @type {Record<string, string>} */
  const values = {};
  for (const argument of rest ? splitOutside(rest, ",") : []) {
    const [, key, value] = /^(?:([^=(]*)=)?(.*)$/s.exec(argument) ?? [];
    const next = list ?? op.params.find((p) => !(p.name in values));
    const param = key ? op.params.find((p) => p.name === key.toLowerCase()) : next;
    if (!param || (param.name in values && param !== list)) return { text };
    values[param.name] = param.name in values ? `${values[param.name]},${value}` : value;
  }
  return { op, values };
}

/** Parentheses cannot hold an odd one of their own, nor a path "/../". @param {string} words */
const needsEncoding = (words) => !isBalanced(words) || /\/\.\.?\//.test(words);

/** @param {string} text */
function base64url(text) {
  const standard = btoa(String.fromCharCode(...new TextEncoder().encode(text)));
  return standard.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** @param {Step} step */
function formatStep(step) {
  if (!step.op) return step.text;
  /** @type {string[]} */
  const written = [];
  for (const [index, param] of step.op.params.entries()) {
    const value = step.values[param.name];
    if (!value) continue;
    const isPositional = written.length === index && (index === 0 || param.required);
    if (param.name === "words" && needsEncoding(unwrap(value)))
      written.push(`words64=${base64url(unwrap(value))}`);
    else written.push(isPositional ? value : `${param.name}=${value}`);
  }
  return step.op.name + (written.length ? `:${written.join(",")}` : "");
}

/** @param {Step[]} steps */
export function formatSteps(steps) {
  return steps.map(formatStep).join("/");
}

/** @param {string} address @param {Catalogue} catalogue @returns {Pipeline} */
export function parseAddress(address, catalogue) {
  const [path, search] = address.split("?");
  // Unlike decodeURIComponent, this leaves a stray % in place instead of throwing.
  const decoded = new URLSearchParams(`p=${path.replace(/[+&]/g, encodeURIComponent)}`).get("p") ?? "";
  const steps = splitOutside(decoded, "/").filter(Boolean);
  const options = [...new URLSearchParams(search)]
    .filter(([name]) => catalogue.options.some((option) => option.name === name))
    .map(([name, value]) => [name, value.toLowerCase().replace(/^jpg$/, "jpeg").replace(/^tif$/, "tiff")]);
  return { steps: steps.map((text) => parseStep(text, catalogue.ops)), options: Object.fromEntries(options) };
}

/** The options that the chosen format has. @param {Pipeline} pipeline @param {Catalogue} catalogue */
export function suitableOptions({ options: { format = "png" } }, catalogue) {
  const isOpen = ["same", "auto"].includes(format);
  return catalogue.options.filter(({ formats }) => !formats || isOpen || formats.includes(format));
}

/**
 * The options to send. The rest are remembered for when their format returns.
 * @param {Pipeline} pipeline @param {Catalogue} catalogue
 */
export function queryOf(pipeline, catalogue) {
  const { options } = pipeline;
  const given = suitableOptions(pipeline, catalogue).filter(
    ({ name, default: preset }) => options[name] && options[name] !== preset,
  );
  return Object.fromEntries(given.map(({ name }) => [name, options[name]]));
}

/** @param {Pipeline} pipeline @param {Catalogue} catalogue */
export function formatAddress(pipeline, catalogue) {
  const query = String(new URLSearchParams(queryOf(pipeline, catalogue))).replaceAll("%2C", ",");
  const path = encodeURI(formatSteps(pipeline.steps)).replace(/[?#]/g, encodeURIComponent);
  return path + (query && `?${query}`);
}

/**
 * Only the steps that move pixels, which make the original line up with the result.
 * @param {Step[]} steps @param {About["found"]} found @returns {Step[]}
 */
export function geometryOf(steps, found = []) {
  return steps.flatMap((step, index) => {
    if (!step.op || !["resize", "geometry", "straighten", "names"].includes(step.op.family)) return [];
    // Without the other steps, trim could find another margin.
    const box = found.find((fact) => fact.step === index + 1 && fact.op === "trim");
    return [box ? { text: `crop:${box.x},${box.y},${box.w},${box.h}` } : step];
  });
}

/** @param {KnownStep} step @param {Param} param */
export function valueOf(step, param) {
  return step.values[param.name] ?? param.default ?? "";
}

/** The images that the step at `index` can use without a file. @param {Step[]} steps @param {number} index */
export function namesBefore(steps, index) {
  const given = steps
    .slice(0, index)
    .flatMap((step) => (step.op && step.op.name === "as" ? [step.values.name] : []));
  return ["image", ...given.filter(Boolean)];
}

/** Each use of a further form part. @param {Step[]} steps */
export function partUses(steps) {
  return steps.flatMap((step, index) =>
    step.op
      ? step.op.params
          .filter((param) => param.type === "part")
          .map((param) => ({ name: valueOf(step, param), op: step.op.name }))
          .filter(({ name }) => name && !namesBefore(steps, index).includes(name))
      : [],
  );
}
