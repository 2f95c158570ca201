import type { ValidateOptions } from "../../engine/options.js";
import { command, type Invocation } from "../command.js";
import { withFactOptions, withJson, withObserved, withSelection, withTemplateOptions } from "../flags.js";
import { withPlaybookInputs } from "../playbook-flags.js";

export const validate = command({
  usage: "validate [files...]",
  summary: "check templates against AWS's schemas, rules and quotas, playbooks, or the whole project",
  examples: ["validate stacks/*.yaml -e production", "validate site.yml -i inventory", "validate -e production"],
  flags: (parser) =>
    withJson(withPlaybookInputs(withObserved(withFactOptions(withSelection(withTemplateOptions(parser)))))),
  run: ({ engine, args, options }: Invocation<ValidateOptions>) => engine.validate({ ...options, targets: args }),
  view: async () => (await import("../views/validate.js")).ValidateView,
});
