import type { ValueOf } from "../../../../plugin-api/schema.js";
import { host } from "../../asks.js";
import { builtIn, CallError, flag } from "../../contract.js";
import { confineTo, dnfIndex, makeCache } from "../dnf.js";
import { stage } from "./host-files.js";
import { findSection, readRpmAddress, rpmKeyPath, section } from "./repo-files.js";
import type { Repository } from "./repository.js";
import { FINGERPRINT, listOf, SIGNING_KEY, sortKeys } from "./signing-keys.js";
import { prepareRepository, REPOSITORY_STEPS } from "./steps.js";
import { COMMON_KEYS, fileName, line, option, REPOSITORY, word, words } from "./values.js";

const FOLDER = "/etc/yum.repos.d";

/** The keys that become settings of the same name. */
const SETTINGS = {
  enabled: flag("Whether dnf uses the repository.", true),
  gpgcheck: flag("Check the signature of each package.", true),
  repo_gpgcheck: option("Check the signature of the index too."),
  priority: { type: "integer", minimum: 1, description: "The repository with the lowest number wins. 99 by default." },
  cost: { type: "integer", minimum: 0, description: "Decides between repositories of one priority. 1000 by default." },
  exclude: words("Packages to ignore. Wildcards are allowed."),
  includepkgs: words("The only packages to use. Wildcards are allowed."),
  module_hotfixes: option("Offer the packages even where a module stream has the same names."),
  skip_if_unavailable: option("Let dnf go on without the repository when it cannot be reached."),
  metadata_expire: word("How long dnf keeps the index, such as 6h."),
  countme: option("Let the server count the host once a week."),
  proxy: word("The URL of a proxy."),
  sslverify: option("Whether to check the server's certificate."),
  sslcacert: word("The path on the host of the certificates to trust."),
  sslclientcert: word("The path on the host of the client's certificate."),
  sslclientkey: word("The path on the host of that certificate's key."),
} as const;

const PROPERTIES = {
  type: "object",
  additionalProperties: false,
  required: ["repository"],
  properties: {
    repository: REPOSITORY,
    description: line("The title that dnf shows."),
    file: fileName("The file in /etc/yum.repos.d, less its .repo. By default it has the repository's name."),
    baseurl: words("The URL of the folder that holds repodata."),
    mirrorlist: word("The URL of a list of mirrors."),
    metalink: word("The URL of a metalink file."),
    username: line("The name to log in with."),
    password: line("The password to log in with."),
    ...SETTINGS,
    gpgkey: SIGNING_KEY,
    fingerprint: FINGERPRINT,
    ...COMMON_KEYS,
  },
} as const;

function repositoryOf(given: ValueOf<typeof PROPERTIES>): Repository {
  const id = given.repository;
  const read = (key: "baseurl" | "mirrorlist" | "metalink") => listOf(given[key]).map(readRpmAddress);
  const addresses = { baseurl: read("baseurl"), mirrorlist: read("mirrorlist"), metalink: read("metalink") };
  const all = Object.values(addresses).flat();
  if (!given.remove && all.length === 0)
    throw new CallError("one of `baseurl`, `mirrorlist` and `metalink` is required");
  if (new Set(all.map(({ login }) => JSON.stringify(login))).size > 1)
    throw new CallError("the URLs have different credentials, and dnf would send one login to all of them");
  // dnf writes a URL into its log, which anyone may read.
  const { username = all[0]?.login?.user, password = all[0]?.login?.password } = given;
  const settings = {
    name: given.description ?? id,
    ...Object.fromEntries(Object.entries(addresses).map(([key, found]) => [key, found.map(({ url }) => url)])),
    ...Object.fromEntries((Object.keys(SETTINGS) as (keyof typeof SETTINGS)[]).map((key) => [key, given[key]])),
  };
  const alone = ["--disablerepo=*", `--enablerepo=${id}`];
  return {
    index: dnfIndex,
    sourcePatterns: [`${FOLDER}/*.repo`],
    hasLogin: username !== undefined || password !== undefined,
    isEnabled: given.enabled,
    importer: "tool",
    find: () => findSection(FOLDER, id, given.file?.replace(/\.repo$/, "") ?? id),
    keyPath: () => rpmKeyPath(id),
    entry: (keyPaths) =>
      section(id, { ...settings, gpgkey: keyPaths.map((path) => `file://${path}`), username, password }),
    *tryOut({ scratch, entry }) {
      yield* stage(`${scratch}/repos/trial.repo`, entry);
      yield* makeCache([...confineTo(scratch), `--setopt=reposdir=${scratch}/repos`, ...alone]);
    },
    *refresh() {
      // dnf keeps a keyring for each repository's index, in which a replaced key would stay trusted.
      yield* host.change(["sh", "-c", `rm -rf /var/cache/dnf/"$1"-${"[0-9a-f]".repeat(16)}/pubring`, "sh", id]);
      yield* makeCache(alone);
    },
  };
}

export const yumRepository = builtIn({
  description: "Adds or removes a repository of dnf or yum, with its signing key.",
  namedBy: "repository",
  properties: PROPERTIES,
  check(given) {
    repositoryOf(given);
    sortKeys(given.gpgkey, given.fingerprint);
  },
  prepare: (given, task) => prepareRepository(repositoryOf(given), { ...given, keys: given.gpgkey }, task),
  ...REPOSITORY_STEPS,
});
