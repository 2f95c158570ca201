import type { CommandGroup } from "../../command.js";
import { newPlugin } from "./new.js";
import { pack } from "./pack.js";
import { publish } from "./publish.js";
import { test } from "./test.js";

export const plugin: CommandGroup = {
  usage: "plugin",
  summary: "write, test, pack and publish a plugin",
  examples: ["plugin new queues"],
  commands: [newPlugin, test, pack, publish],
};
