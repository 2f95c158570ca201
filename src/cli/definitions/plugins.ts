import { type Command, Option } from "commander";
import { type Definition, withJson } from "../define.js";
import { withComparison } from "./diff.js";

const PREVIEW_HEADING = "With --preview:";

function withPreview(command: Command): Command {
  command.option("--preview", "write nothing, and show what would change in the expanded templates");
  return withComparison(command.optionsGroup(PREVIEW_HEADING)).hook("preAction", () => {
    const stray = command.options.find(
      (one) => one.helpGroupHeading === PREVIEW_HEADING && command.getOptionValueSource(one.attributeName()) === "cli",
    );
    // Whoever forgot --preview does not expect the lock to be written.
    if (stray !== undefined && !command.opts().preview) command.error(`error: ${stray.long} needs --preview`);
  });
}

export const PLUGIN_COMMANDS: Definition[] = [
  {
    usage: "init",
    summary: "start a project: a manifest, a first stack, and schemas for editors",
    examples: ["init", "init --name Shop --environments production,staging"],
    load: () => import("../commands/init.js"),
    options: (command) =>
      command
        .option("-n, --name <name>", "the project's name (default: the folder's)")
        .option("--environments <names>", "its environments, separated by commas")
        .option("-r, --region <region>", "its AWS region"),
  },
  {
    usage: "add <plugins...>",
    summary: "add plugins to the manifest and lock them",
    examples: [
      "add kombustion:storage",
      "add @acme/network@^1.2 --alias Net",
      "add github.com/acme/queues",
      "add ./my-plugin",
    ],
    load: () => import("../commands/add.js"),
    options: (command) =>
      command
        .option("--alias <prefix>", "use this in place of the plugin's own prefix")
        .option("--label <label>", "its key in the manifest (default: from its name)"),
  },
  {
    usage: "remove <plugins...>",
    summary: "take plugins out of the manifest and the lock",
    examples: ["remove network"],
    load: () => import("../commands/remove.js"),
  },
  {
    usage: "update [plugins...]",
    summary: "move pins to the newest versions that the manifest allows",
    examples: ["update", "update network", "update --preview"],
    load: () => import("../commands/update.js"),
    // -y is the original's, for a prompt that this command does not have.
    options: (command) => withPreview(command.addOption(new Option("-y").hideHelp())),
  },
  {
    usage: "lock",
    summary: "pin the manifest's plugins in kombustion.lock",
    examples: ["lock", "lock --check"],
    load: () => import("../commands/lock.js"),
    options: (command) =>
      command
        .option("--check", "write nothing, and fail if the lock does not match the manifest")
        .addOption(new Option("--migrate", "replace a lock that the Go kombustion wrote").conflicts("check")),
  },
  {
    usage: "install",
    summary: "download the locked plugins into the cache",
    examples: ["install", "install --offline"],
    load: () => import("../commands/install.js"),
  },
  {
    usage: "vendor",
    summary: "copy the locked plugins into the project's cache/ folder",
    examples: ["vendor"],
    load: () => import("../commands/vendor.js"),
  },
  {
    usage: "list",
    summary: "show the project's plugins",
    examples: ["list", "list --json"],
    load: () => import("../commands/list.js"),
    options: withJson,
  },
  {
    usage: "docs [name]",
    summary: "show plugins' types, functions and examples, or the core functions and modules",
    examples: [
      "docs",
      "docs network",
      "docs Kombustion::Storage::Queue",
      "docs kombustion:serverless",
      "docs functions",
      "docs join",
      "docs modules",
    ],
    load: () => import("../commands/docs.js"),
    options: withJson,
  },
  {
    usage: "cache",
    summary: "look after the cache of downloads",
    examples: ["cache verify"],
    commands: [
      {
        usage: "dir",
        summary: "print where it is",
        examples: ["cache dir"],
        load: () => import("../commands/cache-dir.js"),
      },
      {
        usage: "verify",
        summary: "check every archive in it, and in the project's cache/",
        examples: ["cache verify"],
        load: () => import("../commands/cache-verify.js"),
        options: withJson,
      },
      {
        usage: "clean",
        summary: "empty it; the project's cache/ is left alone",
        examples: ["cache clean"],
        load: () => import("../commands/cache-clean.js"),
      },
    ],
  },
];
