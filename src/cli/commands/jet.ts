import packageJson from "../../../package.json" with { type: "json" };
import type { JetOptions } from "../../engine/operations/jet.js";
import { command, type Invocation } from "../command.js";
import { withJson } from "../flags.js";
import { names, paths, withPlaybookOptions } from "../playbook-flags.js";

export const jet = command({
  usage: "jet [mode]",
  summary: "run playbooks with Jet's command line: local, check-local, ssh, check-ssh or show-inventory",
  examples: [
    "jet check-local -p site.yml",
    "jet ssh -p site.yml -i inventory --limit-groups web",
    "jet show-inventory -i inventory --show-hosts web1",
  ],
  flags: (parser) =>
    withJson(withPlaybookOptions(parser.option("-p, --playbook <file>", "run in order; repeatable", paths), true))
      .option("--show-hosts <a:b>", "for show-inventory: these hosts", names)
      .option("--show-groups <a:b>", "for show-inventory: these groups (default: all)", names)
      .option("--environment <name>", "one of the manifest's environments")
      .option("-v", "the same as --verbose")
      .version(packageJson.version, "--version")
      .hook("preAction", () => {
        if (parser.args.length === 0 && parser.parent?.args.length === 1) parser.help();
      }),
  run: ({ engine, args: [mode], options }: Invocation<JetOptions & { v?: boolean }>) =>
    engine.jet({ ...options, mode, verbose: options.verbose || options.v }),
  view: async () => (await import("../views/jet.js")).JetView,
});
