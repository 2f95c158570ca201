import { readdirSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { type Diagnostic, KombustionError, type Place } from "../diagnostics/diagnostic.js";
import { Report } from "../diagnostics/report.js";
import { readSource } from "../documents/files.js";
import type { LoadedPlugin } from "../host/plugins.js";
import { findManifest, type Workspace } from "../host/project.js";
import {
  type Alias,
  type AliasDeclaration,
  BUILT_IN_TYPES,
  TypeScope,
  typesOfPlugin,
} from "../schemas/puppet/aliases.js";
import { parseDeclarations, TypeSyntaxError } from "../schemas/puppet/syntax.js";
import type { FunctionContext } from "./context.js";
import { projectRoots } from "./project-files.js";

interface ProjectDeclaration extends AliasDeclaration {
  /** Where the alias is written, or one character of its type. */
  place(offset?: number): Place;
}

const declared = new WeakMap<Workspace, ProjectDeclaration[]>();
const scopes = new WeakMap<Workspace, { readonly plugins: readonly LoadedPlugin[]; readonly scope: TypeScope }>();

/** The aliases of the manifest's `Types` and of the `.pp` files under `types/`. */
export function projectDeclarations(workspace: Workspace): ProjectDeclaration[] {
  if (!declared.has(workspace)) {
    const written = findManifest(workspace, new Report())?.types ?? [];
    const ofManifest = written.map(({ name, type, place }) => ({ name, type, place: () => place }));
    declared.set(workspace, [...ofManifest, ...typeFiles(workspace).flatMap((file) => readTypeFile(workspace, file))]);
  }
  return declared.get(workspace) as ProjectDeclaration[];
}

function typeFiles(workspace: Workspace): string[] {
  const folder = join(projectRoots(workspace)[0] as string, "types");
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".pp") && !/(^|\/)\./.test(name))
    .sort()
    .map((name) => relative(workspace.directory, join(folder, name)));
}

function readTypeFile({ directory }: Workspace, file: string): ProjectDeclaration[] {
  const source = readSource(directory, file);
  try {
    return parseDeclarations(source.text).map(({ name, type, offset }) => ({
      name,
      type,
      place: (at = offset) => source.placeAt(at),
    }));
  } catch (error) {
    if (!(error instanceof TypeSyntaxError)) throw error;
    const hint = error.hint ?? "Write each alias as type Acme::Port = Integer[1, 65535].";
    throw new KombustionError([fault(`The file is not valid: ${error.message}.`, hint, source.placeAt(error.offset))]);
  }
}

const fault = (message: string, hint: string | undefined, place: Place): Diagnostic => ({
  severity: "error",
  code: "type-alias",
  message,
  hint,
  ...place,
});

/** The plugins' aliases, under the prefixes that they have in this project. */
function aliasesOf(plugins: readonly LoadedPlugin[]): [string, Alias][] {
  const taken = new Set<string>();
  return plugins.flatMap(({ label, place, prefix, running: { description } }) =>
    typesOfPlugin(description).aliases.map((alias): [string, Alias] => {
      const name = prefix + alias.type.text.slice(description.prefix.length);
      if (taken.has(name.toLowerCase()) || BUILT_IN_TYPES.find(name) !== undefined) {
        const hint = "Give the plugin another prefix with Alias in the manifest.";
        throw new KombustionError([
          fault(`The plugin ${label} has the type ${name}, which exists already.`, hint, place),
        ]);
      }
      taken.add(name.toLowerCase());
      return [name, alias];
    }),
  );
}

/** All the types that the user can name. Throws if a declaration has a fault. */
export function typesOfProject(workspace: Workspace, plugins: readonly LoadedPlugin[]): TypeScope {
  const scope = new TypeScope(projectDeclarations(workspace), aliasesOf(plugins));
  if (scope.faults.length === 0) return scope;
  throw new KombustionError(
    scope.faults.map(({ declaration, problem, hint, offset }) =>
      fault(`${declaration.name} ${problem}.`, hint, (declaration as ProjectDeclaration).place(offset)),
    ),
  );
}

/** The types for an expression of the user's. Plugins are not loaded for one that only stdlib's aliases can be in. */
export async function typesFor(
  text: string,
  { workspace, plugins }: Pick<FunctionContext, "workspace" | "plugins">,
): Promise<TypeScope> {
  const names = text.split(/[^\w:]+/).filter((word) => /\w::/.test(word));
  if (names.every((name) => BUILT_IN_TYPES.find(name)) && projectDeclarations(workspace).length === 0)
    return BUILT_IN_TYPES;
  const loaded = await plugins();
  let known = scopes.get(workspace);
  if (known?.plugins.length !== loaded.length || known.plugins.some((plugin, at) => plugin !== loaded[at]))
    known = { plugins: loaded, scope: typesOfProject(workspace, loaded) };
  scopes.set(workspace, known);
  return known.scope;
}
