import type { ValueOf } from "../../../../plugin-api/schema.js";
import { host } from "../../asks.js";
import { builtIn, CallError, flag } from "../../contract.js";
import { NO_LOG, zypperIndex, zypperRefresh } from "../zypper.js";
import { stage } from "./host-files.js";
import { armour } from "./openpgp.js";
import { findSection, readRpmAddress, rpmKeyPath, section } from "./repo-files.js";
import type { Repository } from "./repository.js";
import { FINGERPRINT, SIGNING_KEY, sortKeys } from "./signing-keys.js";
import { prepareRepository, REPOSITORY_STEPS } from "./steps.js";
import { COMMON_KEYS, line, REPOSITORY, word } from "./values.js";

const FOLDER = "/etc/zypp/repos.d";

const PROPERTIES = {
  type: "object",
  additionalProperties: false,
  required: ["repository"],
  properties: {
    repository: REPOSITORY,
    repo: word("The URL of the folder that holds repodata."),
    description: line("The title that zypper shows."),
    enabled: flag("Whether zypper uses the repository.", true),
    autorefresh: flag("Let zypper refresh the repository before it installs.", true),
    priority: {
      type: "integer",
      minimum: 1,
      description: "The repository with the lowest number wins. 99 by default.",
    },
    disable_gpg_check: flag("Check no signatures.", false),
    gpgkey: SIGNING_KEY,
    auto_import_keys: flag("Without `gpgkey`, take the key from repodata/repomd.xml.key in the repository.", false),
    fingerprint: FINGERPRINT,
    ...COMMON_KEYS,
  },
} as const;

type ZypperRepositoryParams = ValueOf<typeof PROPERTIES>;

// zypper takes its keys from rpm's database, so a trial has a root of its own. That root gets the host's keys, and the
// files from which $releasever and the other variables come.
const MAKE_ROOT = `root=$1; mkdir -p "$root/etc/zypp" || exit
cp -RL /etc/products.d "$root/etc"; cp -RL /etc/zypp/vars.d /etc/zypp/credentials.d "$root/etc/zypp"
{ rpm --query --queryformat '%{DESCRIPTION}\\n' gpg-pubkey; cat; } >"$root/keys"
rpm --root "$root" --initdb && { ! grep -q BEGIN "$root/keys" || rpm --root "$root" --import "$root/keys"; }`;

const keysOf = ({ gpgkey, repo, auto_import_keys: imports }: ZypperRepositoryParams) =>
  gpgkey ?? (imports ? repo?.replace(/\/*(?=\?|$)/, "/repodata/repomd.xml.key") : undefined);

function repositoryOf(given: ZypperRepositoryParams): Repository {
  const id = given.repository;
  const { repo, enabled, autorefresh, priority } = given;
  if (!given.remove && (repo === undefined || repo.endsWith(".repo")))
    throw new CallError("`repo` must be the repository's URL", { hint: "For a .repo file, give its baseurl." });
  const { url = "", login } = repo === undefined ? {} : readRpmAddress(repo);
  const credentials = `/etc/zypp/credentials.d/kombustion-${id}`;
  const baseurl = login ? `${url}${url.includes("?") ? "&" : "?"}credentials=${credentials}` : url;
  const gpgcheck = !given.disable_gpg_check;
  const settings = { name: given.description ?? id, enabled, autorefresh, baseurl, priority, gpgcheck };
  return {
    index: zypperIndex,
    sourcePatterns: [`${FOLDER}/*.repo`],
    credentials: { path: credentials, text: login && `username=${login.user}\npassword=${login.password}\n` },
    hasLogin: login !== undefined,
    isEnabled: enabled,
    importer: "task",
    find: () => findSection(FOLDER, id, id),
    keyPath: () => rpmKeyPath(id),
    entry: (keyPaths) => section(id, { ...settings, gpgkey: keyPaths.map((path) => `file://${path}`) }),
    *tryOut({ scratch, entry, keys }) {
      const root = `${scratch}/root`;
      yield* host.output(["sh", "-c", MAKE_ROOT, "sh", root], { input: armour(keys) });
      yield* stage(`${root}${FOLDER}/trial.repo`, entry);
      yield* zypperRefresh(["--root", root, "refresh"], NO_LOG);
    },
    refresh: () => zypperRefresh(["refresh", "--force", "--repo", id]),
  };
}

export const zypperRepository = builtIn({
  description: "Adds or removes a repository of zypper, with its signing key.",
  namedBy: "repository",
  properties: PROPERTIES,
  check(given) {
    repositoryOf(given);
    sortKeys(keysOf(given), given.fingerprint);
  },
  prepare: (given, task) => prepareRepository(repositoryOf(given), { ...given, keys: keysOf(given) }, task),
  ...REPOSITORY_STEPS,
});
