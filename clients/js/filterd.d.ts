/** The bytes of an image file. A `File` is a `Blob`, and Node's `Buffer` is a `Uint8Array`. */
export type Source = Blob | ArrayBuffer | ArrayBufferView;

/** `"blur:2/sobel"`, or `[{ op: "blur", sigma: 2 }, { op: "sobel" }]`. */
export type Steps = string | { op: string; [argument: string]: string | number | number[] | string[] }[];

export type Format = "png" | "jpeg" | "webp" | "avif" | "gif" | "tiff" | "npy" | "same" | "auto";

export interface ClientOptions {
  /** The server's `--token`. */
  token?: string;
  /** Sent with every request. */
  headers?: Headers | Record<string, string>;
  /** How often to try again after a 503, waiting as `Retry-After` says. The default is 5. */
  retries?: number;
}

export interface CallOptions {
  /** Further images that steps name, such as the logo of `overlay:logo`. */
  parts?: Record<string, Source>;
  /** Further headers, such as `traceparent`. They override the client's. */
  headers?: Headers | Record<string, string>;
  /** Cancels the call, also while it waits to try again. */
  signal?: AbortSignal;
  /** Appears in the server's log. */
  requestId?: string;
}

/** How the upload is read. */
export interface DecodeOptions {
  /** 16 and `float` work on such samples. 8 keeps a mask from being written as a 1-bit PNG. */
  depth?: 8 | 16 | "float";
  /** The file's values that become black and white. */
  range?: [low: number, high: number] | "auto";
  /** The image is bare rows, such as `"640x480,rgba8"` for a canvas's `ImageData.data`. */
  raw?: string;
  /** Where a numpy array has its channels, if its shape does not tell. */
  axes?: "hwc" | "chw";
  /** That frame or page, from 1. */
  page?: number;
}

/** How an image is written. */
export interface EncodeOptions {
  /** 1 to 100, for the lossy formats. */
  quality?: number;
  /** For JPEG and AVIF. 444 keeps coloured text sharp. */
  subsampling?: 420 | 444 | "420" | "444";
  /** For JPEG. */
  progressive?: boolean;
  /** For WebP. */
  lossless?: boolean;
  /** 2 to 256: the size of the palette, for PNG and GIF. */
  colors?: number;
  /** `false` keeps a palette's colours unmixed. */
  dither?: boolean;
  /** `best` spends time on a smaller file. */
  effort?: "fast" | "best";
  /** `credit` keeps EXIF's Artist and Copyright. */
  metadata?: "none" | "credit";
  /** For npy. `chw` puts the channels first. */
  layout?: "hwc" | "chw";
  /** For npy: (x / white - mean) / std. */
  dtype?: "float32" | "float16";
  /** One number, or one for each channel. */
  mean?: number | number[];
  std?: number | number[];
}

export interface BlobOptions {
  minArea?: number;
  maxArea?: number;
  limit?: number;
  /** A blob for each non-zero value of a grey image. */
  labels?: boolean;
}

export interface FilterOptions extends CallOptions, DecodeOptions, EncodeOptions {
  format?: Format;
  /** Keeps every frame, in WebP, GIF or TIFF. */
  frames?: "all";
}

/** Options for every result that they suit. */
export interface MultiOptions extends CallOptions, DecodeOptions, EncodeOptions, BlobOptions {}

/** A result to make, with options of its own. The name's ending picks the kind: `a.jpg`, `a.blobs.json`. */
export interface Output extends EncodeOptions, BlobOptions {
  name: string;
  steps?: Steps;
  depth?: 8;
}

export interface Timing {
  queue_ms: number;
  decode_ms: number;
  h2d_ms: number;
  filter_ms: number;
  encode_ms: number;
  d2h_ms: number;
  total_ms: number;
  steps: { op: string; ms: number }[];
  backend: string;
  decoder: string;
  encoder: string;
  device?: number;
  stream?: number;
}

/** Sizes are upright. */
export interface Picture {
  format: string;
  width: number;
  height: number;
  channels: number;
  depth: number;
  frames: number;
}

export interface Info extends Picture {
  orientation: number;
  dpi: [number, number] | null;
  profile: string | null;
}

/** What was lost or forgiven. */
export type Warning =
  | "frames_dropped"
  | "depth_reduced"
  | "tone_mapped"
  | "repaired"
  | "clipped"
  | "bands_dropped"
  | "not_deskewed"
  | "glyphs_missing";

/** The members of `X-Image`. */
export interface About extends Picture {
  source: Picture;
  warnings: Warning[];
  /** The warnings of form parts and assets, by name, if they have any. */
  parts?: Record<string, Warning[]>;
  /** What steps worked out for themselves, such as the `level` of `threshold:otsu`. */
  found: { step: number; op: string; [name: string]: number | string }[];
}

export interface Result extends About {
  blob: Blob;
  timing: Timing;
  requestId: string;
}

export interface Stats {
  warnings?: Warning[];
  width: number;
  height: number;
  channels: number;
  min: number[];
  max: number[];
  mean: number[];
  /** At 16 bits: where the first of the 256 bins starts, and the width of each. */
  bin_start?: number;
  bin_width?: number;
  histogram: number[][];
  covariance: number[][];
}

export interface Blobs {
  warnings?: Warning[];
  count: number;
  blobs: {
    /** With `labels`. */
    label?: number;
    area: number;
    x: number;
    y: number;
    width: number;
    height: number;
    cx: number;
    cy: number;
    major: number;
    minor: number;
    angle: number;
    edge: boolean;
  }[];
}

export interface Hog {
  warnings?: Warning[];
  shape: number[];
  features: number[];
}

export interface Param {
  name: string;
  type:
    | "int"
    | "odd"
    | "real"
    | "choice"
    | "size"
    | "color"
    | "list"
    | "part"
    | "name"
    | "text"
    | "range"
    | "layout"
    | "tuple"
    | "formulas";
  required?: boolean;
  min?: number;
  max?: number;
  choices?: string[];
  /** As written in a path, like `example`. */
  default?: string;
  example?: string;
  help?: string;
}

export interface Op {
  name: string;
  family: string;
  summary: string;
  params: Param[];
}

export interface Problem {
  status: number;
  code: string;
  detail: string;
  step?: number;
  output?: string;
}

/** The server refused the request; `message` gives the cause and the cure. */
export class FilterdError extends Error {
  constructor(problem: Problem, requestId?: string);
  status: number;
  /** Stable, unlike the message. */
  code: string;
  /** The step at fault, counted from 1. */
  step: number | undefined;
  /** In a call of `multi`, the result at fault. */
  output: string | undefined;
  requestId: string | undefined;
}

export class Filterd {
  /** `url` may end in a path, for a server behind a proxy. */
  constructor(url?: string | URL, options?: ClientOptions);
  filter(image: Source, steps?: Steps, options?: FilterOptions): Promise<Result>;
  /** Several results by name, from one upload. `steps` run once, before each result's own. */
  multi(
    image: Source,
    outputs: Record<string, Steps> | Output[],
    steps?: Steps,
    options?: MultiOptions,
  ): Promise<Record<string, Result>>;
  /** What the file's header says. The server decodes nothing. */
  info(image: Source, options?: CallOptions): Promise<Info>;
  stats(image: Source, steps?: Steps, options?: CallOptions & DecodeOptions): Promise<Stats>;
  blobs(image: Source, steps?: Steps, options?: CallOptions & DecodeOptions & BlobOptions): Promise<Blobs>;
  hog(image: Source, steps?: Steps, options?: CallOptions & DecodeOptions): Promise<Hog>;
  ops(): Promise<Op[]>;
}
