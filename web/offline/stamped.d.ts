// What stamp.js writes above sw.js.

declare const VERSION: string;
/** Each file's path, and its digest in the form of an `integrity` attribute. */
declare const FILES: Record<string, string>;
