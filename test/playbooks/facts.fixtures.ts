import { expect } from "vitest";
import { play, runEvents } from "../support/playbooks.js";

/** The value of `facts` after `!facts`, on this machine with these environment variables. */
export async function factsOf(made, env) {
  made.write({ "site.yml": play('- !facts\n- !echo {msg: "{{ to_json facts }}"}') });
  const { echoed, stderr } = await runEvents(made, "plan site.yml", { env });
  expect(echoed, stderr).toHaveLength(1);
  return JSON.parse(echoed[0]);
}
