import { existsSync, readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { isBuiltin } from "node:module";
import { extname, join } from "node:path";
import { type BuildFailure, build, type Loader, type Message, type Plugin } from "esbuild";
import { type Diagnostic, failure, KombustionError } from "../../diagnostics/diagnostic.js";
import { readSource, withUnixLineEnds } from "../../documents/files.js";
import { API_SOURCE_PREFIX, type Bundle } from "./bundle.js";
import { listExamples } from "./example-files.js";
import type { LocalSource } from "./local-source.js";
import { RoleFiles } from "./role-files.js";
import { readRoleFolders } from "./role-folders.js";
import { rolesOnlyCode } from "./roles-only.js";

const BUNDLE_FILE = "dist/plugin.js";

const API_NAMESPACE = API_SOURCE_PREFIX.slice(0, -1);
const TYPES_NAMESPACE = "types-only";

/** Resolves the API to this release's own copy, so that a plugin builds with nothing installed. */
const provideApi: Plugin = {
  name: "plugin-api",
  setup(builder) {
    builder.onResolve({ filter: /^kombustion\/plugin-api$/ }, () => ({ path: "plugin-api", namespace: API_NAMESPACE }));
    builder.onLoad({ filter: /./, namespace: API_NAMESPACE }, () => ({
      contents: readFileSync(new URL("./plugin-api.mjs", import.meta.url), "utf8"),
    }));
    // It has only types, but some settings of TypeScript keep its import.
    builder.onResolve({ filter: /^kombustion\/plugin-api\/aws$/ }, ({ path }) => ({
      path,
      namespace: TYPES_NAMESPACE,
      sideEffects: false,
    }));
    builder.onLoad({ filter: /./, namespace: TYPES_NAMESPACE }, () => ({ contents: "export {};" }));
  },
};

/** A Windows checkout must give the same bundle and source map. */
const normaliseText: Plugin = {
  name: "line-ends",
  setup(builder) {
    builder.onLoad({ filter: /\.([cm]?[jt]s|txt)$/, namespace: "file" }, async ({ path }) => {
      const extension = extname(path).slice(-2);
      const contents = withUnixLineEnds(new TextDecoder().decode(await readFile(path)));
      return { contents, loader: (extension === "xt" ? "text" : extension) as Loader };
    });
  },
};

/** Bundles a plugin's source. The result depends on that source alone, not on where it lies or on the machine. */
export async function buildBundle(source: LocalSource): Promise<Bundle> {
  const { root, shownRoot, entry, isFolder } = source;
  return {
    ...(entry === undefined ? { code: rolesOnlyCode(source), sourceMap: undefined } : await compile(source, entry)),
    codeFile: BUNDLE_FILE,
    sourceRoot: shownRoot,
    examples: isFolder ? listExamples(root).map((file) => readSource(root, file).text) : [],
    roles: new RoleFiles(shownRoot, () => (isFolder ? readRoleFolders(root, shownRoot) : new Map())),
  };
}

async function compile({ root, shownRoot }: LocalSource, entry: string): Promise<Pick<Bundle, "code" | "sourceMap">> {
  const tsconfig = join(root, "tsconfig.json");
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: [`./${entry}`],
    outfile: BUNDLE_FILE,
    write: false,
    bundle: true,
    format: "esm",
    // Picks the builds of npm libraries that do without Node.js.
    platform: "browser",
    target: "es2023",
    define: { "process.env.NODE_ENV": '"production"' },
    sourcemap: "external",
    metafile: true,
    logLevel: "silent",
    ...(existsSync(tsconfig) ? { tsconfig } : { tsconfigRaw: {} }),
    plugins: [provideApi, normaliseText],
  }).catch((error: BuildFailure) => {
    if (error.errors === undefined) throw error;
    throw new KombustionError(error.errors.map((message) => describeBuildError(message, shownRoot)));
  });
  const remote = metafile.outputs[BUNDLE_FILE]?.imports.find(({ kind }) => kind === "import-statement");
  if (remote !== undefined) {
    const hint = "A bundle is self-contained. Install the library from npm.";
    throw failure("plugin-build", `The plugin imports ${remote.path}.`, { file: shownRoot + entry, hint });
  }
  const [map, code] = outputFiles.map(({ text }) => text) as [string, string];
  const sourceMap = JSON.parse(map) as { sources: string[]; sourcesContent: (string | null)[] };
  sourceMap.sourcesContent = sourceMap.sourcesContent.map((text, at) =>
    sourceMap.sources[at]?.startsWith(API_SOURCE_PREFIX) ? null : text,
  );
  sourceMap.sources = sourceMap.sources.map((path) => path.replace(INSTALL_PLACE, "../node_modules/"));
  return {
    code: withoutInstallPlaces(code, Object.keys(metafile.inputs)),
    sourceMap: JSON.stringify(sourceMap),
  };
}

// Where a library lies depends on the package manager and on hoisting. esbuild writes that path into the bundle.
const INSTALL_PLACE = /^.*node_modules\//;

function withoutInstallPlaces(code: string, inputs: readonly string[]): string {
  const paths = new Set(inputs);
  return code.replace(/^( *(?:\/\/ |"))(.*node_modules\/[^"\n]*)/gm, (line, lead: string, path: string) =>
    paths.has(path) ? lead + path.replace(INSTALL_PLACE, "node_modules/") : line,
  );
}

function describeBuildError({ text, location }: Message, shownRoot: string): Diagnostic {
  const unresolved = /^Could not resolve "(.*)"/.exec(text)?.[1];
  const place = location && {
    file: join(shownRoot, location.file),
    line: location.line,
    column: location.column + 1,
    sourceLine: location.lineText,
  };
  if (unresolved !== undefined && isBuiltin(unresolved)) {
    return {
      severity: "error",
      code: "plugin-impure",
      message: `The plugin imports ${unresolved}, a Node.js built-in, which the sandbox does not have.`,
      hint: "A plugin sees only its arguments. Pass the value in as a property, or use a library in plain JavaScript.",
      ...place,
    };
  }
  const hint = /^[^./]/.test(unresolved ?? ".") ? "Run npm install in the plugin's folder." : undefined;
  return { severity: "error", code: "plugin-build", message: `The plugin does not build: ${text}`, hint, ...place };
}
