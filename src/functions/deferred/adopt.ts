import { failure, KombustionError } from "../../diagnostics/diagnostic.js";
import type { Deferred, Value } from "../../documents/value.js";
import type { Frame } from "../frame.js";
import { WITHHELD } from "../misfits.js";
import { mapDeferreds, replaceDeferreds } from "./walk.js";

/** Checks the Deferreds that a plugin made, as calls of its own. `frame` has the plugin as its caller. */
export async function adoptDeferreds(value: Value, frame: Frame): Promise<Value> {
  const adopt = async ({ name, args }: Deferred<Value>): Promise<Value> =>
    frame.engine.defer(name, (await adoptDeferreds([...args], frame)) as Value[], frame);
  const adopted = await mapDeferreds(value, adopt).catch((error: unknown) => {
    if (!frame.isSecret || error?.constructor !== KombustionError) throw error;
    throw failure(
      "bad-deferred",
      `The plugin ${frame.caller?.plugin.label} made a Deferred that cannot be called. ${WITHHELD}`,
    );
  });
  return replaceDeferreds(value, (deferred) => adopted.get(deferred) as Value);
}
