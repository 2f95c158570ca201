import { runEvents } from "./playbooks.js";
import { project } from "./project.js";

export const ROLES_ONLY = { name: "@acme/servers", version: "1.0.0", kombustion: { prefix: "Acme" } };

/** A playbook of one play with that entry under `roles`. `more` has the play's other keys. */
export const playWith = (entry, more = "") =>
  `- name: test\n  groups: [all]\n  roles: [${entry}]\n${more.replace(/^(?=.)/gm, "  ")}\n`;

/** The files of a plugin in `acme/` with the role `web`. `files` are relative to the role. */
export function roleFiles(tasks, files = {}, defaults = "{}") {
  const all = {
    "role.yml": `name: web\ndefaults: ${defaults}\ntasks: [main.yml]\n`,
    "tasks/main.yml": tasks,
    ...files,
  };
  return {
    "acme/package.json": ROLES_ONLY,
    ...Object.fromEntries(Object.entries(all).map(([path, content]) => [`acme/roles/web/${path}`, content])),
  };
}

/** A project that has the plugin in `acme/` as a local folder, with `commands`. `allow` gives it other grants. */
export async function withSharedRole(files, { entry = "acme::web", more = "", plugins = {}, alias } = {}) {
  const made = project({ "site.yml": playWith(entry, more), ...files });
  const allow = (...Allow) =>
    made.write({ "kombustion.yaml": { Plugins: { acme: { Name: "./acme", Alias: alias, Allow }, ...plugins } } });
  await allow("commands").succeed("lock");
  const apply = (flags = [], options = {}) => runEvents(made, ["apply", "site.yml", ...flags], options);
  return Object.assign(made, {
    allow,
    apply,
    /** Expects the apply to fail, and returns all that it said. */
    async refused(flags, options) {
      const { code, stdout, stderr } = await apply(flags, options);
      if (code !== 1) throw new Error(`The apply exited with ${code}: ${stdout}`);
      return stdout + stderr;
    },
  });
}
