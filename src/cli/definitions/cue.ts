import type { Command } from "commander";
import { collect, type Definition } from "../define.js";

const withOutput = (command: Command, defaultPackage?: string): Command =>
  command
    .option("--pkg <name>", "the package of the output; '' for none", defaultPackage)
    .option("--out-file <file>", "the file to write, with its folders (default: -, for stdout)");

const withRequest = (command: Command): Command =>
  command.option("--request <label>", "the field that holds the request", "#request");

export const CUE_COMMANDS: Definition[] = [
  {
    usage: "cue",
    summary: "package and test CUE scripts, and convert schemas, as fn-cue-tools does",
    examples: ["cue cue-test ./website"],
    commands: [
      {
        usage: "openapi <folder>",
        summary: "turn a package's definitions into OpenAPI schemas for an XRD",
        examples: ["cue openapi ./api --out-file schemas/schemas.cue"],
        load: () => import("../commands/cue-openapi.js"),
        options: (command) => withOutput(command, "schemas"),
      },
      {
        usage: "extract-schema",
        summary: "turn each version of a CRD or XRD into a CUE definition",
        examples: ["cue extract-schema --file xrd.yaml --pkg api --out-file api/types.cue"],
        load: () => import("../commands/cue-extract-schema.js"),
        options: (command) =>
          withOutput(command.option("--file <file>", "the CRD or XRD, as YAML or JSON; - for stdin", "-")),
      },
      {
        usage: "package-script <folder>",
        summary: "make one script of a package and its imports, and check that it compiles",
        examples: [
          "cue package-script ./website --output raw",
          "cue package-script ./website --pkg scripts --var website --out-file scripts/website.cue",
        ],
        load: () => import("../commands/cue-package-script.js"),
        options: (command) =>
          withRequest(withOutput(command))
            .option("-o, --output <format>", "raw for the script, or cue for a field that holds it", "cue")
            .option("--var <name>", "the name of that field", "_script"),
      },
      {
        usage: "cue-test <folder>",
        summary: "run a package's script on each test's request, and compare the response",
        examples: ["cue cue-test ./website", "cue cue-test ./website --test-dir ./tests --tag new,ready --debug"],
        load: () => import("../commands/cue-test.js"),
        options: (command) =>
          withRequest(command)
            .option("--response <expression>", "the response; . for the whole script", "response")
            .option("--legacy-response", "the response is only {composite, resources}")
            .option("--test-dir <folder>", "the tests (default: <folder>/tests)")
            .option("--tag <tags>", "run only these tests; repeatable, or separated by commas", collect)
            .option("--show-secrets", "print secrets in diffs, where they are otherwise masked")
            .option("--debug", "show each request and response, filtered and redacted"),
      },
      {
        usage: "version",
        summary: "print the versions of Kombustion and of cue",
        examples: ["cue version"],
        load: () => import("../commands/cue-version.js"),
      },
    ],
  },
];
