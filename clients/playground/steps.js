// The list of steps: a card for each, with its controls, its time and its error.
/** @import { Param, Timing } from "../js/filterd.js" */
/** @import { KnownStep, Step } from "./pipeline.js" */
import { field, fileControl, valueControl } from "./controls.js";
import { find, formatMs, icon, make } from "./dom.js";
import { valueOf } from "./pipeline.js";

const list = find("steps", HTMLOListElement);
const addButton = find("add", HTMLButtonElement);

export class StepList {
  /** @type {Step[]} */
  #steps = [];
  #partFile;
  #setPart;
  #changed;

  /**
   * @param {(name: string) => File} partFile @param {(name: string, file: File) => void} setPart
   * @param {() => void} changed
   */
  constructor(partFile, setPart, changed) {
    this.#partFile = partFile;
    this.#setPart = setPart;
    this.#changed = changed;
  }

  /** Shows `steps`, and from now on changes them in place. @param {Step[]} steps */
  edit(steps) {
    this.#steps = steps;
    list.replaceChildren(...steps.map((step, index) => this.#card(step, index)));
  }

  /** @param {Step} step */
  add(step) {
    this.#steps.push(step);
    this.#rebuild(this.#steps.length - 1, ".field :is(input, select, button):not([hidden])");
  }

  /** @param {Timing["steps"]} times */
  showTimes(times) {
    list.querySelectorAll("header small").forEach((label, index) => {
      const time = times.length === this.#steps.length && times[index];
      label.textContent = time && time.ms > 0 ? formatMs(time.ms) : "";
    });
  }

  /** Returns whether there is such a step. @param {number} [number] From 1; none clears the error. */
  showError(number = 0, message = "") {
    const places = [...list.querySelectorAll(".error")];
    places.forEach((place, index) => (place.textContent = index === number - 1 ? message : ""));
    return number - 1 in places;
  }

  /** Draws the cards afresh, keeping the keyboard's place. @param {number} index @param {string} selector */
  #rebuild(index, selector) {
    this.edit(this.#steps);
    const card = list.children[index];
    const focus =
      card?.querySelector(`${selector}:enabled`) ?? card?.querySelector("button:enabled") ?? addButton;
    /** @type {HTMLElement} */ (focus).focus();
    this.#changed();
  }

  /** @param {number} from @param {number} to */
  #move(from, to) {
    this.#steps.splice(to, 0, ...this.#steps.splice(from, 1));
    this.#rebuild(to, to < from ? ".up" : ".down");
  }

  /** @param {number} index */
  #remove(index) {
    this.#steps.splice(index, 1);
    this.#rebuild(index, ".close");
  }

  /** @param {Step} step @param {number} index */
  #card(step, index) {
    const name = step.op?.name ?? "unknown";
    const header = make(
      "header",
      {},
      make("h3", { title: step.op?.summary ?? "" }, name),
      make("small"),
      iconButton("up", `Move ${name} up`, index === 0, () => this.#move(index, index - 1)),
      iconButton("down", `Move ${name} down`, index === this.#steps.length - 1, () =>
        this.#move(index, index + 1),
      ),
      iconButton("close", `Remove ${name}`, false, () => this.#remove(index)),
    );
    const fields = step.op
      ? step.op.params.map((param) => this.#field(step, index, param))
      : [this.#textField(step)];
    const error = make("p", { className: "error", role: "alert" });
    return make("li", { className: "step", ariaLabel: name }, header, ...fields, error);
  }

  /** @param {KnownStep} step @param {number} index @param {Param} param */
  #field(step, index, param) {
    const value = valueOf(step, param);
    /** @param {File} file */
    const setFile = (file) => {
      this.#setPart(value, file);
      this.#rebuild(index, ".picker");
    };
    /** @param {string} text */
    const setValue = (text) => {
      step.values[param.name] = text;
      this.#changed();
    };
    const isPart = param.type === "part" && value !== "";
    return field(
      param,
      isPart ? fileControl(param, this.#partFile(value), setFile) : valueControl(param, value, setValue),
    );
  }

  /** @param {{ text: string }} step */
  #textField(step) {
    /** @type {Param} */
    const param = { name: "text", type: "list" };
    const inputs = valueControl(param, step.text, (text) => {
      step.text = text;
      this.#changed();
    });
    return field(param, inputs);
  }
}

/** @param {string} kind @param {string} label @param {boolean} disabled @param {() => void} onclick */
function iconButton(kind, label, disabled, onclick) {
  return make(
    "button",
    { className: `icon ${kind}`, title: label, ariaLabel: label, disabled, onclick },
    icon(kind),
  );
}
