// The query's options, as /v1/ops lists them: how the file is read, and the format of the result.
/** @import { MakeControl } from "./controls.js" */
/** @import { Option } from "./pipeline.js" */
import { field } from "./controls.js";
import { find, formatBytes, make } from "./dom.js";
import { suitableOptions } from "./pipeline.js";
import { adjust, currentResult, state } from "./state.js";

const reading = find("reading", HTMLDetailsElement);
const [format, encoding] = ["format", "encoding"].map((id) => find(id, HTMLElement));
/** @type {Map<Option, ReturnType<typeof field>>} */
const fields = new Map();

/** @type {MakeControl} */
function formatControl({ name, choices = [] }, set) {
  const radios = choices.map((value) =>
    make("input", { type: "radio", name, value, onchange: () => set(value) }),
  );
  const labels = radios.map((radio) => make("label", {}, radio, radio.value));
  return {
    inputs: [make("div", { className: "segments", role: "radiogroup", ariaLabel: name }, ...labels)],
    show: (value) => radios.forEach((radio) => (radio.checked = radio.value === value)),
  };
}

/** @param {Option} option */
function addField(option) {
  const isFormat = option.name === "format";
  /** @param {string} value */
  const set = (value) => adjust({ options: { ...state.draft.options, [option.name]: value } });
  const made = field(option, set, isFormat ? formatControl : undefined);
  (isFormat ? format : option.formats ? encoding : reading).append(made.element);
  fields.set(option, made);
  return made;
}

export function showOptions() {
  const { draft, catalogue, shown } = state;
  if (!catalogue) return;
  const suitable = suitableOptions(draft, catalogue);
  for (const option of catalogue.options) {
    const { element, show } = fields.get(option) ?? addField(option);
    const value = draft.options[option.name];
    element.hidden = !suitable.includes(option);
    show(value ?? option.default ?? "", { frames: shown?.after.source.frames });
    // An option in force is never out of sight.
    if (value && value !== option.default && reading.contains(element)) reading.open = true;
  }
  const result = currentResult();
  find("file-size", HTMLElement).textContent = result
    ? `${result.format.toUpperCase()} · ${formatBytes(result.blob.size)}`
    : "";
}
