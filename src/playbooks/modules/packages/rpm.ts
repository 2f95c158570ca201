import type { Asking } from "../../../plugin-api/asks.js";
import { exitFailure, host } from "../asks.js";
import { byName, type Installed } from "./tool.js";

// rpm does not say which name a row answers. Its complaint about this name, asked after each one, divides the rows.
const DIVIDER = "kombustion-no-such-package";

/** Given the path or URL of a file, rpm describes the file, whether or not it is installed. */
function* packageInFile(file: string): Asking<string | undefined> {
  const format = "%{NAME}-%{VERSION}-%{RELEASE}";
  const { rc, out } = yield* host.probe(["rpm", "--query", "--package", "--queryformat", format, "--", file]);
  // An earlier task may put the file there.
  return rc === 0 ? out : undefined;
}

/** The name, epoch, version and release of each installed package that answers to one of the names. */
function* queryRows(options: readonly string[], given: readonly string[]): Asking<Map<string, string[][]>> {
  const names = new Map<string, string>();
  for (const one of given) {
    const name = one.endsWith(".rpm") ? yield* packageInFile(one) : one;
    if (name !== undefined) names.set(one, name);
  }
  if (names.size === 0) return new Map();
  const format = "= %{NAME} %|EPOCH?{%{EPOCH}}:{0}| %{VERSION} %{RELEASE}\\n";
  const operands = [...names.values()].flatMap((name) => [name, DIVIDER]);
  const result = yield* host.probe(["rpm", "--query", ...options, "--queryformat", format, "--", ...operands]);
  const answers = result.out.split(DIVIDER);
  // The exit status only counts the names that were not found, also if the database cannot be opened.
  if (answers.length <= names.size || /^error: (?!file )/m.test(result.err)) throw exitFailure("rpm", result);
  return byName([...names.keys()], (_, at) => answers[at]?.match(/(?<=^= ).+/gm)?.map((line) => line.split(" ")));
}

/** Several versions may be installed at once, as with kernels. Any of them satisfies a task. */
function describe(rows: readonly string[][]): Installed {
  const shown = rows.map(([, epoch, version, release]) => `${epoch === "0" ? "" : `${epoch}:`}${version}-${release}`);
  const spellings = rows.flatMap(([, epoch, version, release]) =>
    [`${version}`, `${version}-${release}`].flatMap((spelling) => [spelling, `${epoch}:${spelling}`]),
  );
  return { version: [...new Set(shown)].join(", "), spellings };
}

export function* installedRpms(names: readonly string[]): Asking<Map<string, Installed>> {
  return new Map(Array.from(yield* queryRows([], names), ([name, rows]) => [name, describe(rows)]));
}

export function* rpmProviders(names: readonly string[]): Asking<Map<string, string>> {
  const found = yield* queryRows(["--whatprovides"], names);
  return byName(names, (name) => found.get(name)?.[0]?.[0]);
}
