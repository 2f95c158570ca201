import { localHosts, play, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";

/** A task that adds "HOST WORDS" to the file `log`. */
export const note = (words, more = "") =>
  `!shell { name: "${words}", cmd: "echo {{ facts.host }} ${words} >> log"${more && `, ${more}`} }`;
export const on = (host) => `(eq facts.host '${host}')`;
export const failOn = (host) => `!fail { msg: broken, with: { condition: "${on(host)}" } }`;
export const restart = (words = "restart", name = words) => note(words, `with: { subscribe: ${name} }`);

/** A playbook on the hosts a, b, and so on, which are all this machine and take turns. */
export function fleet(count, tasks, more = "", files = {}) {
  const hosts = [..."abcdefgh"].slice(0, count);
  const made = project({ ...localHosts({ web: hosts }), "site.yml": play(tasks, more), ...files });
  async function run(command, flags = "") {
    made.write({ log: "" });
    const ended = await runEvents(made, `${command} site.yml -i inventory --threads 1 ${flags}`.trim());
    return { ...ended, log: made.read("log").split("\n").filter(Boolean) };
  }
  return { made, apply: (flags) => run("apply", flags), plan: (flags) => run("plan", flags) };
}

/** What `validate` says of a playbook that it refuses. */
export async function refusal(tasks, more = "", files = {}) {
  const { code, stderr } = await project({ "site.yml": play(tasks, more), ...files }).run("validate site.yml");
  return code === 1 ? stderr : `It exits with ${code}.`;
}
