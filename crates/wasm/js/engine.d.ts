// The glue that wasm-bindgen generates from src/lib.rs, as `./x engine` wraps it.

import type { Request, Response } from "./views.js";

interface Bindings {
  /** Instantiates the module. Call it once, first. */
  (options: { module_or_path: WebAssembly.Module }): Promise<WebAssembly.Exports>;
  Engine: new () => { handle(request: Request): Response };
}

/** Each call gives separate bindings, for an instance with its own memory. */
export default function bindings(): Bindings;
