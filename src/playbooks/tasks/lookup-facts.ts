import type { Mapping } from "../../documents/value.js";
import { FatalError } from "../../functions/call-budget.js";
import type { FactSource } from "../../functions/lookup/fact-names.js";
import type { Host } from "../connections/host.js";
import type { Task } from "../language/model.js";
import { builtInRunner } from "./built-in-runner.js";
import { explainFailure } from "./failures.js";

/** Does what `!facts` does, for a lookup of `task` that needs one of its facts. */
export async function gatherFacts(
  source: FactSource,
  task: Task,
  onHost: <T>(work: (host: Host) => Promise<T>) => Promise<T>,
): Promise<Mapping> {
  try {
    return await onHost((host) => readFacts(host, { facter: source === "facter", ohai: source === "ohai" }));
  } catch (error) {
    // Halt keeps a plugin from catching the failure and going on with a default.
    throw new FatalError(explainFailure(error, task));
  }
}

export async function readFacts(host: Host, programs: { facter: boolean; ohai: boolean }): Promise<Mapping> {
  const { facts } = await import("../modules/control/facts.js");
  const done = await builtInRunner("facts", facts as never, programs as never, host).perform("passive", [], false);
  return (done as { result: Mapping }).result;
}
