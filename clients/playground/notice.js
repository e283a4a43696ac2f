// Says why there is no result. It lies on the picture, which is in view however the page is scrolled.
import { find, setText } from "./dom.js";
import { isLost } from "./regions.js";
import { currentFailure, state, tryAgain, update } from "./state.js";

const notice = find("notice", HTMLElement);
const retry = find("retry", HTMLElement);
const goTo = find("go-to-error", HTMLElement);

retry.onclick = () => {
  find("frame", HTMLElement).focus(); // This button is about to go.
  tryAgain();
};
goTo.onclick = () => {
  const index = (currentFailure()?.step ?? 0) - 1;
  if (index >= 0 && isLost(state.draft.steps[index])) update({ placing: index });
  const place = document.querySelector(".editor .error:not(:empty)")?.parentElement;
  place?.closest("details")?.setAttribute("open", "");
  const input =
    place?.querySelector("input[type=text], textarea") ??
    place?.querySelector("input, select, button:enabled");
  if (input instanceof HTMLElement) input.focus();
  place?.scrollIntoView({ block: "nearest" });
};

export function showNotice() {
  const failure = currentFailure();
  const overdue = state.isOverdue ? "The server has not answered yet." : "";
  const message = failure ? `${failure.step ? `Step ${failure.step}: ` : ""}${failure.message}` : overdue;
  setText(find("problem", HTMLElement), message);
  // It would cover the picture on which the region is being put right.
  const isMending = state.placing !== undefined && isLost(state.draft.steps[state.placing]);
  notice.hidden = !message || isMending;
  goTo.hidden = !(failure?.step || failure?.kind === "typing");
  retry.hidden = !goTo.hidden || failure?.kind === "refusal";
}
