// Installs outside programs from conda-forge into .tools/. Usage: fetch-tools.mjs NAME…
import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const FOLDER = fileURLToPath(new URL("../.tools", import.meta.url));

const PACKAGES = {
  // The tests know where this version departs from AWS.
  moto_server: ["moto=5.1.22", "flask", "flask-cors"],
  aws: ["awscli"],
  sshd: ["openssh"],
  cue: ["cue=0.16.1"],
  grpcurl: ["grpcurl"],
};

// Any version of these will do, so the machine's own is not fetched again. Only root has sbin on PATH.
const SYSTEM_FOLDERS = { sshd: ["/usr/sbin", "/usr/local/sbin"] };

const onPath = (name) =>
  [...process.env.PATH.split(delimiter), ...(SYSTEM_FOLDERS[name] ?? [])]
    .map((folder) => join(folder, name))
    .find(existsSync);

/** The program's path: the fetched copy, else one on PATH, else undefined. */
export function findTool(name) {
  const own = join(FOLDER, name, "bin", name);
  return existsSync(own) ? own : onPath(name);
}

export function howToGet(name) {
  return `install micromamba, mamba or conda and run again, or put ${name} on PATH (conda-forge: ${PACKAGES[name].join(" ")})`;
}

export function fetchTool(name) {
  if (name in SYSTEM_FOLDERS && findTool(name)) return findTool(name);
  const installer = ["micromamba", "mamba", "conda"].map(onPath).find(Boolean);
  if (existsSync(join(FOLDER, name, "bin", name)) || installer === undefined) return findTool(name);
  console.error(`Fetching ${name} from conda-forge into .tools/`);
  const args = [
    "create",
    "--yes",
    "--quiet",
    "--prefix",
    join(FOLDER, name),
    "--override-channels",
    "--channel",
    "conda-forge",
  ];
  const env = {
    ...process.env,
    MAMBA_ROOT_PREFIX: join(FOLDER, "root"),
    CONDA_PKGS_DIRS: join(FOLDER, "packages"),
    HOME: FOLDER,
  };
  const { status } = spawnSync(installer, [...args, ...PACKAGES[name]], { env, stdio: ["ignore", 2, 2] });
  if (status !== 0) rmSync(join(FOLDER, name), { recursive: true, force: true });
  return findTool(name);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const name of process.argv.slice(2))
    if (!fetchTool(name)) console.error(`${name} is not available: ${howToGet(name)}.`);
}
