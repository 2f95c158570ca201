import { failure } from "../diagnostics/diagnostic.js";
import { DOCUMENT_LIMITS, MEGABYTE } from "../documents/limits.js";
import type { Terminal } from "./terminal.js";

/** All of stdin, for `cue extract-schema`. */
export async function readCrdFromStdin(terminal: Terminal): Promise<string> {
  const { stdin } = terminal.system;
  if (stdin.isTTY) terminal.printStatus("Reading a CRD or XRD from the terminal. Ctrl-D ends it.");
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stdin) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes <= DOCUMENT_LIMITS.bytes) continue;
    const message = `The input is larger than the limit of ${DOCUMENT_LIMITS.bytes / MEGABYTE} MB for a document.`;
    throw failure("document-too-large", message, { hint: "Give one CRD or XRD at a time." });
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
