import { failure, KombustionError } from "../../diagnostics/diagnostic.js";
import type { Deferred, Value } from "../../documents/value.js";
import type { Frame } from "../frame.js";
import { WITHHELD } from "../signature-errors.js";
import { mapDeferreds, replaceDeferreds } from "./walk.js";

/** Checks each Deferred that a plugin made as if the plugin had called it. The plugin is the `caller` of `frame`. */
export async function adoptDeferreds(value: Value, frame: Frame): Promise<Value> {
  const adopt = async ({ name, args }: Deferred<Value>): Promise<Value> =>
    frame.runtime.defer(name, (await adoptDeferreds([...args], frame)) as Value[], frame);
  const adopted = await mapDeferreds(value, adopt).catch((error: unknown) => {
    if (!frame.isSecret || error?.constructor !== KombustionError) throw error;
    throw failure(
      "bad-deferred",
      `The plugin ${frame.caller?.plugin.label} made a Deferred that cannot be called. ${WITHHELD}`,
    );
  });
  return replaceDeferreds(value, (deferred) => adopted.get(deferred) as Value);
}
