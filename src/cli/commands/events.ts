import { Option } from "commander";
import type { EventsOptions } from "../../engine/operations/events.js";
import { command, type Invocation } from "../command.js";
import { withJson } from "../flags.js";
import { withSecretValues, withStack } from "../stack-flags.js";

export const events = command({
  usage: "events [template]",
  summary: "show a stack's events, newest first",
  examples: ["events stacks/app.yaml -e production --limit 20", "events stacks/app.yaml -e production --follow"],
  flags: (parser) =>
    withSecretValues(withJson(withStack(parser)))
      .option("-f, --follow", "show the latest operation from its start, until it ends; exit 1 if it fails")
      .addOption(new Option("--limit <count>", "show only this many").conflicts("follow")),
  run: ({ engine, args, options, terminal }: Invocation<EventsOptions>) =>
    engine.events({ ...options, targets: args, isWatched: () => !terminal.isOutputLost }),
  view: async () => (await import("../views/events.js")).EventsView,
});
