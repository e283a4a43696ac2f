// The ways an image gets in: picked, dropped or pasted.
import { find } from "./dom.js";

/** @param {(file: File) => void} take */
export function acceptImages(take) {
  const picker = find("file", HTMLInputElement);
  find("choose", HTMLElement).onclick = () => picker.click();
  picker.onchange = () => {
    if (picker.files?.length) take(picker.files[0]);
    picker.value = ""; // So that the same file, edited, can be picked again.
  };

  /** @param {Event} event @param {DataTransfer | null} transfer */
  function receive(event, transfer) {
    document.body.classList.remove("dropping");
    if (!transfer?.files.length) return;
    event.preventDefault();
    take(transfer.files[0]);
  }
  document.onpaste = (event) => receive(event, event.clipboardData);
  document.ondrop = (event) => receive(event, event.dataTransfer);
  document.ondragleave = () => document.body.classList.remove("dropping");
  document.ondragover = (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  };
}
