import type { Asking } from "../../../plugin-api/asks.js";
import { exitFailure, host } from "../asks.js";
import type { Installed } from "./base.js";

/** Given the path or URL of a file, rpm describes the file, whether or not it is installed. */
function* packageInFile(file: string): Asking<string | undefined> {
  const format = "%{NAME}-%{VERSION}-%{RELEASE}";
  const { rc, out } = yield* host.probe(["rpm", "--query", "--package", "--queryformat", format, "--", file]);
  // An earlier task may put the file there.
  return rc === 0 ? out : undefined;
}

function* queryRows(options: readonly string[], given: string): Asking<string[][]> {
  const name = given.endsWith(".rpm") ? yield* packageInFile(given) : given;
  if (name === undefined) return [];
  const format = "%{NAME} %|EPOCH?{%{EPOCH}}:{0}| %{VERSION} %{RELEASE}\\n";
  const result = yield* host.probe(["rpm", "--query", ...options, "--queryformat", format, "--", name]);
  if (result.rc === 0) return (result.out.match(/.+/g) ?? []).map((line) => line.split(" "));
  // A database that cannot be opened gives the same status as a package that is not there.
  if (result.rc === 1 && !/^error: (?!file )/m.test(result.err)) return [];
  throw exitFailure("rpm", result);
}

/** Several versions may be installed at once, as with kernels. Any of them satisfies a task. */
export function* installedRpm(name: string): Asking<Installed | undefined> {
  const rows = yield* queryRows([], name);
  if (rows.length === 0) return undefined;
  const shown = rows.map(([, epoch, version, release]) => `${epoch === "0" ? "" : `${epoch}:`}${version}-${release}`);
  const spellings = rows.flatMap(([, epoch, version, release]) =>
    [`${version}`, `${version}-${release}`].flatMap((spelling) => [spelling, `${epoch}:${spelling}`]),
  );
  return { version: [...new Set(shown)].join(", "), spellings };
}

export function* rpmProvider(name: string): Asking<string | undefined> {
  return (yield* queryRows(["--whatprovides"], name))[0]?.[0];
}
