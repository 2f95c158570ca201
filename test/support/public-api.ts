import { createRequire } from "node:module";
import { join } from "node:path";
import { Server } from "@grpc/grpc-js";
import { parseAst } from "rolldown/parseAst";
import { vi } from "vitest";
import { CORE_FUNCTIONS } from "../../src/functions/core/index.js";
import { FunctionServer } from "../../src/pipelines/crossplane/server.js";
import { BUILT_INS } from "../../src/playbooks/modules/index.js";
import { ask } from "../../src/plugin-api/index.js";
import { allCommands, pathOf } from "./command-tree.js";
import { diagnosticCodes } from "./diagnostic-codes.js";
import { read } from "./manual.js";
import { ROOT } from "./project.js";

function declaredNames(declarations: string): string[] {
  return parseAst(read(declarations), { lang: "dts" }).body.flatMap((node) => {
    if (node.type === "ExportAllDeclaration") throw new Error(`${declarations} must name each of its exports.`);
    if (node.type !== "ExportNamedDeclaration") return [];
    const { declaration, specifiers } = node;
    const declared = declaration?.type === "VariableDeclaration" ? declaration.declarations : [declaration];
    const names = [...declared.map((one) => one?.id), ...specifiers.map(({ exported }) => exported)];
    return names.flatMap((name) => (name?.type === "Identifier" ? [name.name] : []));
  });
}

function exportEntries(): string[] {
  const entryPoints: Record<string, { types?: string; default: string }> = JSON.parse(read("package.json")).exports;
  return Object.entries(entryPoints).flatMap(([path, { types, default: code }]) => {
    if (types === undefined) return [];
    const name = join("kombustion", path);
    const values = Object.keys(createRequire(import.meta.url)(join(ROOT, code)));
    const typeNames = declaredNames(types).filter((declared) => !values.includes(declared));
    return [...values.map((value) => `export ${name} ${value}`), ...typeNames.map((type) => `type ${name} ${type}`)];
  });
}

/** Each spelling and choice is an entry of its own, so that adding one takes no entry away. */
function commandEntries(): string[] {
  return allCommands().flatMap((command) => {
    const parts = [
      ...command.aliases().map((alias) => `alias ${alias}`),
      ...command.registeredArguments.flatMap((argument, at) => [
        `argument ${at + 1}`,
        ...(argument.required ? [] : [`argument ${at + 1} is optional`]),
        ...(argument.variadic ? [`argument ${at + 1} repeats`] : []),
      ]),
      ...command.options.flatMap(({ short, long, required, optional, argChoices = [], envVar }) => {
        const flag = long ?? short;
        return [
          ...(required ? [] : [`${flag}`]),
          ...(required || optional ? [`${flag} VALUE`] : []),
          ...(short && long ? [`${flag} as ${short}`] : []),
          ...(envVar ? [`${flag} from ${envVar}`] : []),
          ...argChoices.map((choice) => `${flag} ${choice}`),
        ];
      }),
    ];
    return [`command ${pathOf(command)}`, ...parts.map((part) => `command ${pathOf(command)}: ${part}`)];
  });
}

function grpcEntries(): string[] {
  const addService = vi.spyOn(Server.prototype, "addService");
  new FunctionServer({ mostMegabytes: 1, mostAtOnce: 1 } as never, async (request) => request);
  const methods = addService.mock.calls.flatMap(([service]) => Object.values(service));
  addService.mockRestore();
  return methods.map(({ path }) => `grpc ${path.slice(1)}`);
}

/** All that users may rely on, one line for each thing. */
export const publicApi = (): string[] => [
  ...exportEntries(),
  ...Object.keys(ask).map((name) => `ask ${name}`),
  ...commandEntries(),
  ...grpcEntries(),
  ...Array.from(CORE_FUNCTIONS.keys(), (name) => `function ${name}`),
  ...Array.from(BUILT_INS.keys(), (name) => `module ${name}`),
  ...diagnosticCodes().map((code) => `diagnostic ${code}`),
];
