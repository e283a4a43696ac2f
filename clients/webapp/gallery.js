// A page of stored photographs. It holds only signed addresses: browsers and crawlers get the pictures from filterd.
import { base64url, imageAddress, srcset } from "../js/address.js";
import { signLink } from "../js/sign.js";

const WIDTHS = [320, 640, 1280];

/** @param {string} text */
const escapeHtml = (text) => text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

/**
 * @param {{ base: string, token: string }} filterd
 * @param {string} title
 * @param {string[]} files each as SOURCE/KEY; the first is also the avatar and the card's background
 */
export function galleryPage({ base, token }, title, files) {
  const sign = (/** @type {string} */ address) => signLink(address, token, { seconds: Infinity });
  const options = { format: "auto" };
  const avatar = imageAddress(base, files[0], { steps: "srgb/cover:192x192", options, sign });
  const heading = `text:words64=${base64url(title)},size=72,color=fff,at=sw,margin=60,font=sans-serif bold`;
  // Crawlers send no useful Accept, and all of them read JPEG.
  const card = imageAddress(base, files[0], {
    steps: `srgb/cover:1200x630/brightness:0.6/${heading}`,
    options: { format: "jpeg" },
    sign,
  });
  const pictures = files.map((file) => {
    const sizes = srcset(base, file, WIDTHS, { steps: "srgb/fit:{width}x", options, sign });
    return `<img srcset="${escapeHtml(sizes)}" sizes="min(100vw, 640px)" loading="lazy" alt="${escapeHtml(file)}" />`;
  });
  return `<!doctype html>
<html lang="en">
  <meta charset="utf-8" />
  <meta name="viewport" content="width=device-width, initial-scale=1" />
  <meta property="og:title" content="${escapeHtml(title)}" />
  <meta property="og:image" content="${escapeHtml(card)}" />
  <title>${escapeHtml(title)}</title>
  <body style="max-width: 640px; margin: auto; font-family: system-ui, sans-serif">
    <h1><img id="avatar" src="${escapeHtml(avatar)}" width="96" height="96" alt="" /> ${escapeHtml(title)}</h1>
    <main>${pictures.join("\n")}</main>
  </body>
</html>`;
}
