import { statSync } from "node:fs";
import { posix, resolve } from "node:path";
import { KombustionError } from "../../../diagnostics/diagnostic.js";
import type { Report } from "../../../diagnostics/report.js";
import { errorCode } from "../../../diagnostics/system-error.js";
import { child, childMapping, type Value } from "../../../documents/value.js";
import type { StaticText } from "../../../templates/static-text.js";
import { Exclusions, type ProjectFiles } from "../files/exclusions.js";
import { type LocalPath, resourcesIn, type TemplateResource } from "../local-paths.js";
import { CodeFolder } from "./code-folder.js";
import { unbuiltDotnet, unbuiltJava, unbuiltProgram } from "./compiled.js";
import type { BuildFinding, FunctionCode } from "./finding.js";
import { SKIP_BUILD_HINT, skipsBuild } from "./metadata.js";
import { unbuiltNode, unpackagedNode } from "./node.js";
import { unbuiltPython } from "./python.js";
import { unbuiltRuby } from "./ruby.js";

const SAM_FUNCTION = "AWS::Serverless::Function";

const BY_RUNTIME: [runtime: RegExp, check: (code: FunctionCode) => BuildFinding | undefined][] = [
  [/^nodejs/, unbuiltNode],
  [/^python/, unbuiltPython],
  [/^ruby/, unbuiltRuby],
  [/^java/, unbuiltJava],
  [/^dotnet/, unbuiltDotnet],
  [/^(provided|go1)/, unbuiltProgram],
];

const DEPENDENCY_LISTS =
  /^(\..*|requirements.*\.txt|pyproject\.toml|package(-lock)?\.json|.*[.-]lock(\.yaml)?|.*\.md)$/i;

interface Unbuilt {
  readonly message: string;
  readonly hint: string;
  readonly isCertain: boolean;
}

/** The signs that the code in `file` needs a build: one for each function or layer that uses it. */
export function findUnbuilt(
  project: ProjectFiles,
  { local, file, text }: { local: LocalPath; file: string; text: StaticText },
  report: Report,
): Unbuilt[] {
  const path = resolve(project.directory, file);
  if (/\.(zip|jar|war)$/i.test(path) && statSync(path).isFile()) return [];
  const files = new CodeFolder(path, new Exclusions(project, path, report));
  return usersOf(local, text).flatMap(({ id, resource }) => {
    const finding = skipsBuild(resource) ? undefined : ifReadable(() => examine(resource, files, path, text));
    if (finding === undefined) return [];
    const { cause, remedy, isCertain } = finding;
    const message = `The code of ${id} in ${file} ${isCertain ? "needs" : "may need"} a build: ${cause}.`;
    return [{ message, hint: `${remedy} ${SKIP_BUILD_HINT}`, isCertain }];
  });
}

/** Ignores an unreadable file, which is reported when the code is zipped. */
function ifReadable(look: () => BuildFinding | undefined): BuildFinding | undefined {
  try {
    return look();
  } catch (error) {
    if (error instanceof KombustionError || errorCode(error) !== undefined) return undefined;
    throw error;
  }
}

function usersOf({ path }: LocalPath, { template }: StaticText): TemplateResource[] {
  const all = [...resourcesIn(template)];
  if (path[0] !== "Globals") return all.filter((one) => one.path.every((key, at) => key === path[at]));
  return all.filter(({ resource }) => {
    const own = childMapping(resource, "Properties");
    const hasOwnCode = ["CodeUri", "InlineCode", "ImageUri", "Fn::Transform"].some((key) => own.has(key));
    return child(resource, "Type") === SAM_FUNCTION && !hasOwnCode && own.get("PackageType") !== "Image";
  });
}

function examine(resource: Value, files: CodeFolder, path: string, text: StaticText): BuildFinding | undefined {
  const metadata = childMapping(resource, "Metadata");
  const method = metadata.get("BuildMethod");
  // The template that `sam build` writes keeps BuildMethod, and points at what it built.
  if (/[\\/]\.aws-sam[\\/]/.test(path)) return undefined;
  if (method && !metadata.has("SamResourceId")) {
    const cause = `its Metadata has ${typeof method === "string" ? `BuildMethod: ${method}` : "a BuildMethod"}, which Kombustion does not run`;
    return {
      cause,
      remedy: "Run sam build and use the template that it writes, or point at built code.",
      isCertain: true,
    };
  }
  const type = String(child(resource, "Type"));
  if (type.endsWith("::LayerVersion")) return examineLayer(files);
  const code = describeFunction(resource, files, text);
  const { runtime } = code;
  if (runtime !== undefined) return BY_RUNTIME.find(([pattern]) => pattern.test(runtime))?.[1](code);
  const guess = unbuiltNode(code) ?? unbuiltPython(code);
  return guess && { ...guess, isCertain: false };
}

function describeFunction(resource: Value, files: CodeFolder, text: StaticText): FunctionCode {
  const holders = [childMapping(resource, "Properties")];
  if (child(resource, "Type") === SAM_FUNCTION) holders.push(childMapping(text.template.get("Globals"), "Function"));
  const setting = (name: string): string | undefined => {
    const [only, ...others] = text.texts(holders.find((holder) => holder.has(name))?.get(name));
    return others.length === 0 ? only : undefined;
  };
  const hasOtherSources = holders.some((holder) => {
    const variables = childMapping(holder.get("Environment"), "Variables");
    const sources = ["Layers", "FileSystemConfigs", "Fn::Transform"].flatMap((name) => holder.get(name) ?? []);
    return sources.length > 0 || variables.has("PYTHONPATH") || variables.has("NODE_PATH");
  });
  return { files, runtime: setting("Runtime"), handler: setting("Handler"), hasOtherSources };
}

/** Another layer may supply what this one lacks, so only one that holds nothing but its list of packages is refused. */
function examineLayer(files: CodeFolder): BuildFinding | undefined {
  const code = { files, runtime: undefined, handler: undefined, hasOtherSources: false };
  const finding = unbuiltPython(code) ?? unbuiltPython(code, "python") ?? unpackagedNode(code, "nodejs");
  if (finding === undefined) return undefined;
  const isList = (name: string): boolean =>
    files.isFolder(name) ? /^(python|nodejs)$/.test(name) : DEPENDENCY_LISTS.test(posix.basename(name));
  const names = [".", "python", "nodejs"].flatMap((folder) =>
    files.namesIn(folder).map((name) => posix.join(folder, name)),
  );
  return {
    ...finding,
    remedy: "Install the packages into the layer's python or nodejs folder.",
    isCertain: names.every(isList),
  };
}
