// One step's card: its controls, its time, what it found and its error.
/** @import { Param } from "../js/filterd.js" */
/** @import { KnownStep, Step } from "./pipeline.js" */
import { field, labelled } from "./controls.js";
import { formatMs, icon, iconButton, make, setText } from "./dom.js";
import { partFiles, saveFile, withPart } from "./files.js";
import { acceptDrops } from "./intake.js";
import { namesBefore, valueOf, withValues } from "./pipeline.js";
import { isLost, PLACE_AGAIN } from "./regions.js";
import { SHAPES } from "./shapes.js";
import { adjust, currentFailure, currentResult, edit, state, update } from "./state.js";

/** @typedef {{ element: HTMLElement, show: () => void }} View */

/** A card outlives drafts, as long as the step at its index has the same operation. @param {number} index */
const stepAt = (index) => /** @type {KnownStep} */ (state.draft.steps[index]);

/** The steps, with the later uses of an `as` step's name changed to `name`. @param {number} index @param {string} name */
function withUsesRenamed(index, name) {
  const { steps } = state.draft;
  const old = stepAt(index).values.name;
  if (namesBefore(steps, index).includes(old)) return steps;
  return steps.map((step, i) => {
    const use = i > index && step.op?.params.find((p) => p.type === "part" && step.values[p.name] === old);
    return use ? withValues([step], 0, { [use.name]: name })[0] : step;
  });
}

/** @param {number} index @param {Param} param @returns {View} */
function valueField(index, param) {
  const { element, show } = field(param, (text) => {
    const steps = param.type === "name" ? withUsesRenamed(index, text) : state.draft.steps;
    adjust({ steps: withValues(steps, index, { [param.name]: text }) });
  });
  const white = () => (state.draft.options.depth === "16" ? 65535 : 255);
  const found = () => state.shown?.after.found.find(({ step }) => step === index + 1)?.[param.name];
  return {
    element,
    show: () =>
      show(valueOf(stepAt(index), param), { ...state.inputSizes[index], white: white(), found: found() }),
  };
}

/** @param {number} index @returns {View} */
function textField(index) {
  const { element, show } = field({ name: "text", type: "part" }, (text) =>
    adjust({ steps: state.draft.steps.map((step, i) => (i === index ? { text } : step)) }),
  );
  return { element, show: () => show(/** @type {{ text: string }} */ (state.draft.steps[index]).text) };
}

/** A second image: one that a step has named, or a file. @param {number} index @param {Param} param @returns {View} */
function partField(index, param) {
  /** @returns {File | undefined} */
  const current = () => partFiles(state.draft)[valueOf(stepAt(index), param)];
  /** @param {File} file */
  const choose = (file) => edit(withPart(state.draft, index, param, file));
  const input = make("input", { type: "file", hidden: true });
  input.onchange = () => {
    if (input.files?.length) choose(input.files[0]);
    input.value = "";
  };
  const label = make("span");
  const picker = make("button", { className: "picker", onclick: () => input.click() }, label);
  const save = iconButton("save", "Save a copy", () => {
    const file = current();
    if (file) saveFile(file, file.name);
  });
  const named = make("select", { className: "named", ariaLabel: `${param.name}: a file or a named image` });
  /** The form part that "a file" returns to. */
  let partName = "part";
  named.onchange = () =>
    edit({ steps: withValues(state.draft.steps, index, { [param.name]: named.value || partName }) });
  const element = labelled(param, [named, picker, save, input]);
  acceptDrops(element, choose);
  return {
    element,
    show() {
      const value = valueOf(stepAt(index), param);
      const names = namesBefore(state.draft.steps, index);
      const isNamed = names.includes(value);
      if (!isNamed) partName = value;
      if (String(["", ...names]) !== String([...named.options].map((option) => option.value)))
        named.replaceChildren(new Option("a file", ""), ...names.map((name) => new Option(name)));
      named.value = isNamed ? value : "";
      picker.hidden = save.hidden = isNamed;
      setText(label, current()?.name ?? "Choose…");
      picker.ariaLabel = `${param.name}: ${label.textContent}`;
    },
  };
}

/** @param {number} index @returns {View} */
function placeButton(index) {
  const onclick = () => update({ placing: state.placing === index ? undefined : index });
  const element = make(
    "button",
    { className: "place small", onclick },
    icon("place"),
    "Place on the picture",
  );
  return { element, show: () => (element.ariaPressed = String(state.placing === index)) };
}

/** What the step worked out, or why it took no time. @param {number} index */
function remark(index) {
  const result = currentResult();
  const found = Object.entries(result?.found.find(({ step }) => step === index + 1) ?? {})
    .filter(([name]) => name !== "step" && name !== "op")
    .map((pair) => pair.join(" "));
  if (found.length) return `Found ${found.join(", ")}.`;
  if (result?.timing.steps[index]?.ms !== 0 || stepAt(index).op?.family === "names") return "";
  return index ? "Fused with the step above, or had nothing to do." : "Had nothing to do.";
}

/** @param {Step} step @param {number} index @param {HTMLElement[]} buttons @returns {View} */
export function stepCard({ op }, index, buttons) {
  const name = op?.name ?? "unknown";
  const views = op
    ? op.params.map((param) => (param.type === "part" ? partField : valueField)(index, param))
    : [textField(index)];
  if (name in SHAPES) views.push(placeButton(index));
  const time = make("small");
  const note = make("p", { className: "note" });
  const error = make("p", { className: "error" });
  const header = make("header", {}, make("h3", { title: op?.summary ?? "" }, name), time, ...buttons);
  return {
    element: make(
      "li",
      { className: "step", ariaLabel: name },
      header,
      ...views.map((view) => view.element),
      note,
      error,
    ),
    show() {
      for (const view of views) view.show();
      const failure = currentFailure();
      const ms = currentResult()?.timing.steps[index]?.ms;
      setText(time, ms === undefined ? "" : formatMs(ms));
      // A note that went and came back with every change would move the sliders below it.
      if (failure || currentResult()) setText(note, remark(index));
      const refusal = failure?.step === index + 1 && failure.kind !== "typing" ? failure.message : "";
      setText(error, isLost(stepAt(index)) ? PLACE_AGAIN : refusal);
    },
  };
}
