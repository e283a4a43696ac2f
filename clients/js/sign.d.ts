/**
 * `address`, good for just its steps and options, for `seconds` from now (300 by default).
 * What comes before `/v1/`, such as the host and a proxy's prefix, is kept but not signed.
 * A stored picture's link may last for `Infinity` seconds.
 */
export function signLink(address: string | URL, token: string, options?: { seconds?: number }): string;
