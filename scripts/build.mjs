// Builds dist/: CommonJS split into chunks, because on Node 20 that starts faster than ES modules do.
import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";
import { writeBytecode, writeBytecodeStamp, writeLauncher } from "./bytecode.mjs";
import { writeLicences } from "./licences.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const installed = (path) => fileURLToPath(new URL(`../node_modules/${path}`, import.meta.url));
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

const QUICKJS = "@jitl/quickjs-wasmfile-release-sync";

const forNode = {
  platform: "node",
  external: (id) => [...Object.keys(dependencies), "@napi-rs/nice"].some((name) => `${id}/`.startsWith(`${name}/`)),
  resolve: {
    alias: {
      // Its Node build reads process.env for every token, and prints the token if LOG_TOKENS is set.
      yaml: installed("yaml/browser/index.js"),
      // We hand it the compiled module, so it need not load what Node's build uses to find the file.
      [`${QUICKJS}/emscripten-module`]: installed(`${QUICKJS}/dist/emscripten-module.browser.mjs`),
      // Without the optional native addon.
      msgpackr: installed("msgpackr/index.js"),
    },
  },
  transform: {
    target: "node20.19",
    // The bundled AWS SDK runs on Node 20, so its notice about later versions of itself does not apply.
    define: { "process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED": '"true"' },
  },
};
const commonJs = { dir: "dist", format: "cjs", strict: true, comments: false, dynamicImportInCjs: false };

rmSync("dist", { recursive: true, force: true });
const results = await Promise.all([
  build({
    ...forNode,
    input: {
      cli: "src/cli/main.ts",
      index: "src/index.ts",
      "aws-sdk-process": "src/stacks/aws/sdk-process-main.ts",
      testing: "src/authoring/testing.ts",
      "plugin-api": "src/plugin-api/index.ts",
    },
    output: { ...commonJs, chunkFileNames: "[name]-[hash].js" },
  }),
  build({
    ...forNode,
    input: { sandbox: "src/host/runtime/worker.ts" },
    output: { ...commonJs, codeSplitting: false },
  }),
  build({ ...forNode, input: { validator: "src/stacks/validation/worker.ts" }, output: commonJs }),
  // piscina starts each thread from a worker.js beside its own code.
  build({ ...forNode, input: { worker: installed("piscina/dist/worker.js") }, output: commonJs }),
  build({
    input: "src/host/runtime/guest/main.ts",
    output: { file: "dist/guest.js", format: "iife", name: "guest", strict: true, minify: true },
  }),
  build({ input: "src/plugin-api/index.ts", output: { file: "dist/plugin-api.mjs", comments: false } }),
]);

copyFileSync(installed(`${QUICKJS}/dist/emscripten-module.wasm`), "dist/quickjs.wasm");
copyFileSync("src/pipelines/run_function.proto", "dist/run_function.proto");
writeFileSync("dist/package.json", '{ "type": "commonjs" }\n');
for (const { fileName } of [...results[0].output, ...results[1].output]) writeBytecode(`dist/${fileName}`);
writeBytecodeStamp("dist/bytecode-node.json");
writeLauncher("dist/kombustion.js", "cli.js", "#!/usr/bin/env node\n");
writeLauncher("dist/plugin-worker.js", "sandbox.js");
writeLicences(results.flatMap(({ output }) => output.flatMap((chunk) => chunk.moduleIds ?? [])));
execFileSync(process.execPath, [installed("typescript/bin/tsc"), "-p", "tsconfig.types.json"], {
  stdio: ["ignore", 2, 2],
});
for (const name of readdirSync("plugins").filter((entry) => !entry.includes("."))) {
  const args = ["dist/kombustion.js", "plugin", "pack", `plugins/${name}`, "--out", `dist/plugins/${name}.tgz`];
  execFileSync(process.execPath, args, { stdio: "pipe" });
  // Users get the released bytes, which their locks pin. release-plugins.mjs compares the newest with the source's.
  const releases = `plugins/${name}/releases`;
  if (existsSync(releases)) cpSync(releases, `dist/plugins/${name}`, { recursive: true });
}
