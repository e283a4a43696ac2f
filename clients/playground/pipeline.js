// A pipeline and its text, "blur:2/sobel?format=jpeg", which serves as address, request and curl line.
/** @import { Format, Op, Param } from "../js/filterd.js" */

/**
 * Text that fits no operation has no `op`. It is sent as it is, so that the server can say what is wrong.
 * @typedef {{ op: Op, values: Record<string, string> }} KnownStep
 * @typedef {KnownStep | { op?: undefined, text: string }} Step
 * @typedef {{ steps: Step[], format: Format, quality?: number }} Pipeline
 */

/** @param {Op} op @returns {Step} */
export function newStep(op) {
  const needed = op.params.filter((param) => param.required);
  return { op, values: Object.fromEntries(needed.map((param) => [param.name, param.example ?? ""])) };
}

/** @param {string} text @param {Op[]} ops @returns {Step} */
function parseStep(text, ops) {
  const [, name, rest] = /^([^:]*):?(.*)$/s.exec(text) ?? [];
  const op = ops.find((known) => known.name === name.toLowerCase().replace("grey", "gray"));
  if (!op) return { text };

  const list = op.params.find((param) => param.type === "list");
  /** @type {Record<string, string>} */
  const values = {};
  for (const argument of rest ? rest.split(",") : []) {
    const [, key, value] = /^(?:([^=]*)=)?(.*)$/s.exec(argument) ?? [];
    const next = list ?? op.params.find((p) => !(p.name in values));
    const param = key ? op.params.find((p) => p.name === key.toLowerCase()) : next;
    if (!param || (param.name in values && param !== list)) return { text };
    values[param.name] = param.name in values ? `${values[param.name]},${value}` : value;
  }
  return { op, values };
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
    written.push(isPositional ? value : `${param.name}=${value}`);
  }
  return step.op.name + (written.length ? `:${written.join(",")}` : "");
}

/** @param {Step[]} steps */
export function formatSteps(steps) {
  return steps.map(formatStep).join("/");
}

/** @param {string} address @param {Op[]} ops @returns {Pipeline} */
export function parseAddress(address, ops) {
  const [path, search] = address.split("?");
  const query = new URLSearchParams(search);
  // Unlike decodeURIComponent, this leaves a stray % in place instead of throwing.
  const decoded = new URLSearchParams(`p=${path.replace(/[+&]/g, encodeURIComponent)}`).get("p") ?? "";
  const steps = decoded.split("/").filter(Boolean);
  const format = query.get("format")?.toLowerCase().replace("jpg", "jpeg");
  return {
    steps: steps.map((text) => parseStep(text, ops)),
    format: format === "jpeg" || format === "webp" ? format : "png",
    quality: Number(query.get("quality")) || undefined,
  };
}

/** @param {Pipeline} pipeline */
export function outputOptions({ format, quality }) {
  return format === "png" ? {} : { format, ...(quality && { quality }) };
}

/** @param {Pipeline} pipeline */
export function formatAddress(pipeline) {
  const query = Object.entries(outputOptions(pipeline)).map((pair) => pair.join("="));
  const path = encodeURI(formatSteps(pipeline.steps)).replace(/[?#]/g, encodeURIComponent);
  return path + (query.length ? `?${query.join("&")}` : "");
}

/** @param {KnownStep} step @param {Param} param */
export function valueOf(step, param) {
  return step.values[param.name] ?? param.default ?? "";
}

/** The names of the further form parts that the steps use. @param {Step[]} steps */
export function partNames(steps) {
  const names = steps.flatMap((step) =>
    step.op
      ? step.op.params.filter((param) => param.type === "part").map((param) => valueOf(step, param))
      : [],
  );
  return [...new Set(names)].filter(Boolean);
}
