import type { CueTestOptions } from "../../../engine/operations/cue/test.js";
import { command, type Invocation } from "../../command.js";
import { collect } from "../../flags.js";
import { withRequest } from "./flags.js";

export const cueTest = command({
  usage: "cue-test <folder>",
  summary: "run a package's script on each test's request, and compare the response",
  examples: ["cue cue-test ./website", "cue cue-test ./website --test-dir ./tests --tag new,ready --debug"],
  flags: (parser) =>
    withRequest(parser)
      .option("--response <expression>", "the response; . for the whole script", "response")
      .option("--legacy-response", "the response is only {composite, resources}")
      .option("--test-dir <folder>", "the tests (default: <folder>/tests)")
      .option("--tag <tags>", "run only these tests; repeatable, or separated by commas", collect)
      .option("--show-secrets", "print secrets in diffs, where they are otherwise masked")
      .option("--debug", "show each request and response, filtered and redacted"),
  run: ({ engine, args, options }: Invocation<Omit<CueTestOptions, "folder">>) =>
    engine.cueTest({ ...options, folder: args[0] as string }),
  view: async () => (await import("../../views/cue/test.js")).CueTestView,
});
