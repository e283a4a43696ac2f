// Undo and Redo.
import { find } from "./dom.js";
import { redo, state, undo } from "./state.js";

const [undoButton, redoButton] = ["undo", "redo"].map((id) => find(id, HTMLButtonElement));

undoButton.onclick = undo;
redoButton.onclick = redo;

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (
    !(event.ctrlKey || event.metaKey) ||
    !["z", "y"].includes(key) ||
    document.querySelector("dialog[open]")
  )
    return;
  event.preventDefault();
  (key === "y" || event.shiftKey ? redo : undo)();
});

/** With aria-disabled, unlike disabled, a button keeps the keyboard's place. */
export function showToolbar() {
  undoButton.ariaDisabled = String(state.past.length === 0);
  redoButton.ariaDisabled = String(state.future.length === 0);
}
