import { posix } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import type { Bundle } from "./bundle.js";
import { isExampleFile } from "./example-files.js";
import { API_VERSION } from "./limits.js";
import { RoleFiles } from "./role-files.js";
import { unpack } from "./unpack.js";

interface Package {
  readonly name: string;
  readonly version: string;
  readonly bundle: Bundle;
}

export const EXACT_VERSION = /^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$/;

/** Checks that an archive is a plugin this release can run. `label` names it in errors. */
export function openPackage(archive: Uint8Array, label: string): Package {
  const files = unpack(archive, label);
  const notPlugin = (reason: string): Error =>
    failure("bad-package", `${label} is not a Kombustion plugin: ${reason}.`, {
      hint: "Check the name; a first-party plugin starts with kombustion:. A plugin's archive is made by kombustion plugin pack.",
    });
  const text = (path: string): string | undefined =>
    files.has(path) ? new TextDecoder().decode(files.get(path)?.bytes) : undefined;
  let fields: { name?: unknown; version?: unknown; kombustion?: { apiVersion?: unknown; bundle?: unknown } | null };
  try {
    fields = { ...JSON.parse(text("package.json") ?? "") };
  } catch {
    throw notPlugin("its package.json is missing or is not JSON");
  }
  const { name, version, kombustion } = fields;
  const apiVersion = kombustion?.apiVersion;
  if (typeof apiVersion === "number" && apiVersion > API_VERSION) {
    throw failure("api-version", `${label} needs plugin apiVersion ${apiVersion}; this release has ${API_VERSION}.`, {
      hint: "Upgrade kombustion, or choose an older version of the plugin.",
    });
  }
  if (apiVersion !== API_VERSION || typeof kombustion?.bundle !== "string") {
    throw notPlugin('its package.json lacks "kombustion": {"apiVersion": 1, "bundle": …}');
  }
  if (typeof name !== "string" || typeof version !== "string" || !EXACT_VERSION.test(version)) {
    throw notPlugin("its package.json lacks a name or a SemVer version");
  }
  const codeFile = posix.normalize(kombustion.bundle);
  const code = text(codeFile);
  if (code === undefined) throw notPlugin(`it does not hold its bundle, ${codeFile}`);
  const sourceRoot = `${name}@${version}/`;
  const examples = [...files.keys()].filter(isExampleFile).map((path) => text(path) ?? "");
  const roles = new RoleFiles(sourceRoot, () => new Map([...files].filter(([path]) => path.startsWith("roles/"))));
  return { name, version, bundle: { code, codeFile, sourceMap: text(`${codeFile}.map`), sourceRoot, examples, roles } };
}
