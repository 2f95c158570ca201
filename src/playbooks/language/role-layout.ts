import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Report } from "../../diagnostics/report.js";
import { readSource } from "../../documents/files.js";
import type { RoleFiles } from "../../host/packages/role-files.js";

const ANSIBLE_FILES = ["defaults/main.yml", "defaults/main.yaml", "vars/main.yml", "vars/main.yaml"];

/** Reports the files that were meant to give a role its values, and that nothing reads. */
export function checkRoleLayout(root: RoleFiles | string, folder: string, report: Report): void {
  const has = (name: string): boolean =>
    typeof root === "string" ? existsSync(resolve(root, folder, name)) : root.find(join(folder, name)) !== undefined;
  const refuseMisnamed = (stem: string): void => {
    if (!has(`${stem}.yml`) || has(`${stem}.yaml`)) return;
    const file = join(folder, `${stem}.yml`);
    report.error("bad-role", `${file} is not read, so the role would lack its data.`, {
      hint: `Rename it to ${stem}.yaml, as Hiera spells it.`,
    });
  };
  refuseMisnamed("hiera");
  // A hierarchy may name such a file.
  const mayNameIt = (): boolean => /yml|glob/.test(readSource(root, join(folder, "hiera.yaml")).text);
  if (has("data/common.yml") && !has("hiera.yml") && !(has("hiera.yaml") && mayNameIt())) refuseMisnamed("data/common");
  for (const name of ANSIBLE_FILES.filter(has)) {
    report.warn("bad-role", `${join(folder, name)} is not read as part of the role.`, {
      hint: "Move its variables under defaults in role.yml.",
    });
  }
}
