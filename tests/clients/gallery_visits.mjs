// Run by test_behind_a_web_app.py. Prints what Chromium was sent on each of two first visits to the gallery.
import { createRequire } from "node:module";

const { chromium } = createRequire(new URL("../../clients/", import.meta.url))("playwright-core");
const { CHROMIUM, WEBAPP_URL } = process.env;

async function visit(browser) {
  const page = await browser.newPage({ viewport: { width: 600, height: 2000 } });
  const replies = [];
  page.on("response", (reply) => reply.url().includes("/v1/") && replies.push(reply.headers()));
  await page.goto(`${WEBAPP_URL}/gallery`, { timeout: 120_000 });
  await page.locator("img").evaluateAll((pictures) => Promise.all(pictures.map((each) => each.decode())));
  const card = await page.getAttribute('meta[property="og:image"]', "content");
  await page.close();
  return { card, replies };
}

const browser = await chromium.launch({
  executablePath: CHROMIUM,
  args: ["--disable-gpu", "--disable-quic"],
});
try {
  console.log(JSON.stringify([await visit(browser), await visit(browser)]));
} finally {
  await browser.close();
}
