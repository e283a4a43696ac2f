// The dialog that asks for the server's token, which is kept until the tab closes.
/** @import { State } from "./state.js" */
import { find } from "./dom.js";
import { currentFailure, state, tryAgain, update } from "./state.js";

const KEY = "filterd-token";
const dialog = find("token-dialog", HTMLDialogElement);
const box = find("token", HTMLInputElement);

export const storedToken = () => sessionStorage.getItem(KEY) ?? "";

function open() {
  const failure = currentFailure();
  find("token-error", HTMLElement).textContent = failure?.kind === "token" ? failure.message : "";
  if (dialog.open) return;
  box.value = state.token;
  dialog.showModal();
  box.select();
}

find("token-open", HTMLElement).onclick = open;
find("token-close", HTMLElement).onclick = () => dialog.close();
find("token-form", HTMLFormElement).onsubmit = () => {
  sessionStorage.setItem(KEY, box.value.trim());
  update({ token: storedToken() });
  tryAgain();
};

/** @param {State} old */
export function askForToken(old) {
  // Once it is closed, only Try again or Token brings it back.
  if (state.failure?.kind === "token" && old.failure?.kind !== "token") open();
}
