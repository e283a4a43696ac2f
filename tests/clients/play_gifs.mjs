// play_gifs.mjs CHROMIUM URL FILE...: prints, as JSON, what Chromium's own decoder makes of each GIF.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const playwright = createRequire(new URL("../../clients/", import.meta.url))("playwright-core");
const [executablePath, url, ...files] = process.argv.slice(2);

async function play(bytes) {
  const decoder = new globalThis.ImageDecoder({ data: new Uint8Array(bytes), type: "image/gif" });
  await Promise.all([decoder.tracks.ready, decoder.completed]);
  const { frameCount, repetitionCount } = decoder.tracks.selectedTrack;
  const played = { repeats: String(repetitionCount), delays: [], pixels: [] };
  for (let frameIndex = 0; frameIndex < frameCount; frameIndex++) {
    const { image } = await decoder.decode({ frameIndex });
    const pen = new globalThis.OffscreenCanvas(image.displayWidth, image.displayHeight).getContext("2d");
    pen.drawImage(image, 0, 0);
    played.delays.push(image.duration / 1000);
    played.pixels.push(...pen.getImageData(0, 0, image.displayWidth, image.displayHeight).data);
  }
  return played;
}

const browser = await playwright.chromium.launch({ executablePath, args: ["--disable-gpu"] });
try {
  const page = await browser.newPage();
  await page.goto(`${url}/healthz`); // Only a secure origin, such as loopback, has an ImageDecoder.
  const played = [];
  for (const file of files) played.push(await page.evaluate(play, [...readFileSync(file)]));
  console.log(JSON.stringify(played));
} finally {
  await browser.close();
}
