import type { Asking } from "../../plugin-api/asks.js";
import type { Host } from "../connections/host.js";
import type { HostAsk } from "../modules/asks.js";
import { type BuiltIn, Refusal } from "../modules/contract.js";
import type { Actor } from "./state-machine.js";

export const writeRefusal = (method: string): string =>
  method === "query" ? "a query may not change the host" : "nothing may change the host in a plan";

export function builtInActor(name: string, module: BuiltIn, action: never, host: Host): Actor {
  return {
    name,
    has: (method) => module[method] !== undefined,
    async perform(method, fields, mayWrite) {
      const returned = module[method]?.(action, fields);
      if (!(Symbol.iterator in Object(returned))) return returned;
      const task = returned as Asking<unknown>;
      let step = task.next();
      while (!step.done) {
        const { ask, args, writes } = step.value as unknown as HostAsk;
        if (writes && !mayWrite) throw new Refusal(writeRefusal(method), { code: "ask-refused" });
        const [answered] = await Promise.allSettled([Reflect.apply(host[ask], host, args)]);
        // A module can make nothing of a lost connection or a time-out.
        if (answered.status === "rejected" && !(answered.reason instanceof Refusal)) throw answered.reason;
        step = answered.status === "fulfilled" ? task.next(answered.value) : task.throw(answered.reason);
      }
      return step.value;
    },
  };
}
