// Signed links. This is a module of its own because the token, and node:crypto, belong on the back end.
/** @import * as Api from "./sign.js" */
import { createHmac } from "node:crypto";

const ROUTE = /\/v1\/(filter|preset|multi|stats|blobs|hog|info)(?=[/?]|$)/;
const AMBIGUOUS = /[+#]|%(26|3d|3f|25|00|(?![0-9a-f]{2}))/i;

/** @type {typeof Api.signLink} */
export function signLink(address, token, { seconds = 300 } = {}) {
  const text = String(address);
  const start = text.search(ROUTE);
  if (!token) throw new TypeError("Signing a link needs one of the server's tokens");
  if (start < 0) throw new TypeError(`The address has no image route, such as /v1/filter: ${text}`);
  if (AMBIGUOUS.test(text.slice(start)))
    throw new TypeError(`A signed link cannot hold +, # or an escaped &, =, ?, % or NUL: ${text}`);
  const expires = seconds === Infinity ? "never" : Math.floor(Date.now() / 1000 + seconds);
  const link = `${text}${text.includes("?") ? "&" : "?"}expires=${expires}`;
  const signature = createHmac("sha256", token.trim()).update(decodeURIComponent(link.slice(start)));
  return `${link}&signature=${signature.digest("hex")}`;
}
