import { readFileSync } from "node:fs";

let compiled: WebAssembly.Module | undefined;

/** QuickJS as compiled code. It holds no state, so threads can share it. */
export function quickJsModule(): WebAssembly.Module {
  compiled ??= new WebAssembly.Module(readFileSync(new URL("./quickjs.wasm", import.meta.url)));
  return compiled;
}
