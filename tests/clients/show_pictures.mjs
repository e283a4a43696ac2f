// show_pictures.mjs BROWSER PATH FILE...: prints, as JSON, the RGBA samples that a browser shows for each AVIF.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const playwright = createRequire(new URL("../../clients/", import.meta.url))("playwright-core");
const [name, executablePath, ...files] = process.argv.slice(2);

async function show(address) {
  const picture = Object.assign(new globalThis.Image(), { src: address });
  await picture.decode();
  const { naturalWidth: width, naturalHeight: height } = picture;
  const pen = new globalThis.OffscreenCanvas(width, height).getContext("2d");
  pen.drawImage(picture, 0, 0);
  return pen.getImageData(0, 0, width, height).data.join();
}

const browser = await (name === "chromium"
  ? playwright.chromium.launch({ executablePath, args: ["--disable-gpu"] })
  : playwright._bidiFirefox.launch({ executablePath, channel: "moz-firefox" }));
try {
  const page = await browser.newPage();
  const shown = [];
  for (const file of files)
    shown.push(`[${await page.evaluate(show, `data:image/avif;base64,${readFileSync(file, "base64")}`)}]`);
  console.log(`[${shown}]`);
} finally {
  await browser.close();
}
