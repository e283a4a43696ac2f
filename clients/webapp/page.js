const picker = /** @type {HTMLInputElement} */ (document.querySelector("input"));
const message = /** @type {HTMLElement} */ (document.querySelector("p"));
const avatar = /** @type {HTMLImageElement} */ (document.querySelector("img"));

picker.addEventListener("change", async () => {
  if (!picker.files?.length) return;
  message.textContent = "Uploading…";
  try {
    const reply = await fetch("avatar", { method: "POST", body: picker.files[0] });
    if (!reply.ok) throw new Error(await reply.text());
    URL.revokeObjectURL(avatar.src);
    avatar.src = URL.createObjectURL(await reply.blob());
    avatar.hidden = false;
    message.textContent = "";
  } catch (error) {
    message.textContent = /** @type {Error} */ (error).message;
  }
});
