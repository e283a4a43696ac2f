export interface AddressOptions {
  /** As they follow `/v1/filter/`, not percent-encoded. */
  steps?: string;
  /** One of the server's presets, in place of `steps`. */
  preset?: string;
  /** The query's options, such as `{ format: "auto", quality: 80 }`. */
  options?: Record<string, string | number | boolean | undefined>;
  /** On a back end: `(address) => signLink(address, token, { seconds: Infinity })`. */
  sign?: (address: string) => string;
}

/** The address of a stored picture. `base` is where browsers reach filterd, and `file` is `SOURCE/KEY`. */
export function imageAddress(base: string | URL, file: string, how?: AddressOptions): string;

/** An `<img>`'s `srcset`. Each width takes the place of `{width}` in the steps or in the preset's name. */
export function srcset(base: string | URL, file: string, widths: number[], how: AddressOptions): string;

/** For `text:words64=`, which carries any words through an address or a signed link. */
export function base64url(text: string): string;
