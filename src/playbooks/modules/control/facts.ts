import { fromJson, type Mapping } from "../../../documents/value.js";
import type { Asking } from "../../../plugin-api/asks.js";
import { host } from "../asks.js";
import { builtIn, CallError, flag } from "../contract.js";
import { memoryFacts, processorFacts } from "./facts/hardware.js";
import { networkFacts } from "./facts/network.js";
import { osFacts } from "./facts/os.js";
import { probe } from "./facts/probe.js";

export const facts = builtIn({
  description:
    "Sets variables for the host's system, names, addresses, memory and processors, such as jet_os_type, jet_fqdn and jet_default_ipv4. Lookups see them as facts.",
  properties: {
    type: "object",
    additionalProperties: false,
    properties: {
      facter: flag("Also run facter, and keep what it prints under that name.", false),
      ohai: flag("The same for ohai.", false),
    },
  },
  query: () => ({ need: "passive" }),
  *passive({ facter, ohai }) {
    const { kernel, architecture } = yield* host.system();
    const parts = yield* probe(kernel);
    const found = {
      ...osFacts(parts, kernel, architecture),
      ...networkFacts(parts),
      ...memoryFacts(parts),
      ...processorFacts(parts),
    };
    // The round trip through JSON drops what the host does not have.
    const result = fromJson(JSON.parse(JSON.stringify(found))) as Mapping;
    if (facter) result.set("facter", fromJson(yield* jsonFrom(["facter", "--json"])));
    if (ohai) result.set("ohai", fromJson(yield* jsonFrom(["ohai"])));
    return { result };
  },
  async conclude(done, task) {
    task.addFacts(done.result as Mapping);
    return done;
  },
});

function* jsonFrom(command: readonly string[]): Asking<unknown> {
  const output = yield* host.output(command);
  try {
    return JSON.parse(output);
  } catch {
    throw new CallError(`${command[0]} did not print JSON`, { detail: output.trim() || undefined });
  }
}
