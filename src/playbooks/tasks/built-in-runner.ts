import type { Asking } from "../../plugin-api/asks.js";
import type { Host, WriteResult } from "../connections/host.js";
import { NOTES } from "../connections/write-results.js";
import type { HostAsk, QueryResult } from "../modules/asks.js";
import { type BuiltIn, CallError } from "../modules/contract.js";
import { arePublic } from "./file-privacy.js";
import type { ModuleRunner } from "./state-machine.js";

export const writeRefusal = (method: string): string =>
  method === "query" ? "a query may not change the host" : "nothing may change the host in a plan";

export function builtInRunner(name: string, module: BuiltIn, action: never, host: Host): ModuleRunner {
  const notes = new Set<string>();
  let queryResult: Partial<QueryResult> = {};

  async function answer(task: Asking<unknown>, method: string, mayWrite: boolean): Promise<unknown> {
    let step = task.next();
    while (!step.done) {
      const { ask, args, writes } = step.value as unknown as HostAsk;
      if (writes && !mayWrite) throw new CallError(writeRefusal(method), { code: "ask-refused" });
      const [answered] = await Promise.allSettled([Reflect.apply(host[ask], host, args)]);
      // A lost connection or a time-out is not thrown into the module, which could do nothing about it.
      if (answered.status === "rejected" && !(answered.reason instanceof CallError)) throw answered.reason;
      if (answered.status === "fulfilled" && ask === "write")
        for (const note of (answered.value as WriteResult).notes) notes.add(note);
      step = answered.status === "fulfilled" ? task.next(answered.value) : task.throw(answered.reason);
    }
    return step.value;
  }

  return {
    name,
    notes,
    has: (method) => module[method] !== undefined,
    async perform(method, fields, mayWrite) {
      const returned = module[method]?.(action, fields);
      const isAsking = Symbol.iterator in Object(returned);
      const result = isAsking ? await answer(returned as Asking<unknown>, method, mayWrite) : returned;
      if (method === "query") {
        queryResult = Object(result);
        notes.clear();
        for (const note of queryResult.notes ?? []) notes.add(note);
      }
      return result;
    },
    async isPrivate({ diff }) {
      if (typeof diff !== "object") return false;
      if (await arePublic(host, diff.path === undefined ? [] : [diff.path])) return queryResult.isPrivate === true;
      // The module saw only the file's own mode. A closed folder above the file makes its warning needless.
      notes.delete(NOTES.privateSource);
      return true;
    },
  };
}
