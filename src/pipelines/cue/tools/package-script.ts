import { failure } from "../../../diagnostics/diagnostic.js";
import { SourceText } from "../../../diagnostics/source-text.js";
import type { Cue } from "../program.js";
import { cueLiteral } from "../write.js";
import { GENERATED, isIdentifier } from "./generated-file.js";
import type { CuePackage } from "./package.js";

// Matches imports as cue def lays them out: at the start of a line, and before any field.
const IMPORTS = /^(?:(?:\/\/|@|package ).*\n|\n)*((?:import (?:\([\s\S]*?\n\)|.*)\n+)*)/;
const IMPORT_PATH = /^(?:import |\t)(?:\S+ )?"(.*?)"/gm;

/** The package as one script that is known to compile where a step runs it. */
export async function packageScript(cue: Cue, source: CuePackage, requestVar: string): Promise<string> {
  const script = await source.asOneFile((cause) =>
    cause.includes(`reference "${requestVar}" not found`)
      ? `A package must declare the request, which a step fills in. Add the line ${requestVar}: {...} to one file.`
      : undefined,
  );
  const foreign = foreignImports(script);
  if (foreign.length > 0) {
    const message = `The script packaged from ${source.folder} still imports ${foreign.join(", ")}, and a script can import only the standard library.`;
    throw failure("script-imports", message, {
      hint: "cue def --inline-imports misses some uses, such as in a let (cue-lang/cue#3484). Give the imported value a field at the top of the package, as in #Name: lib.#Name, and refer to that.",
    });
  }
  // A step declares the request after the script, which may rely on that. Its value is not known yet.
  const { errorOutput } = await cue.isolated(["vet", "-c=false", "-"], `${script}\n${requestVar}: _\n`);
  if (errorOutput === undefined) return script;
  const [cause = ""] = errorOutput.split(/:?\n/);
  const [, line = 1, column = 1] = /^ +-:(\d+):(\d+)$/m.exec(errorOutput) ?? [];
  const offset = script.split("\n", Number(line) - 1).reduce((sum, text) => sum + text.length + 1, Number(column) - 1);
  throw failure("script-broken", `${source.folder} loads, but the script packaged from it does not compile: ${cause}`, {
    ...(offset < script.length && scriptText(script).placeAt(offset)),
    hint: /reference ".*" not found/.test(cause)
      ? "cue def can hide one file's fields from the others (cue-lang/cue#2648). Declare the field in a file that has no if or for at its top level, or join the files. If it is the request, name it with --request."
      : "cue def --inline-imports changed its meaning. Run that to see the script, and move what it gets wrong into the package.",
  });
}

/** For showing a line of the script, which is in no file. */
export const scriptText = (script: string): SourceText => new SourceText("(packaged script)", script);

/** CUE that holds the script as a string. */
export function scriptAsField(script: string, name: string): string {
  return `// ${GENERATED}\n${isIdentifier(name) ? name : cueLiteral(name)}: ${cueLiteral(script)}\n`;
}

/** As in Go, only a path outside the standard library starts with a domain. */
function foreignImports(script: string): string[] {
  const declarations = IMPORTS.exec(script)?.[1] ?? "";
  return Array.from(declarations.matchAll(IMPORT_PATH), ([, path = ""]) => path).filter((path) =>
    /^[^/]*\./.test(path),
  );
}
