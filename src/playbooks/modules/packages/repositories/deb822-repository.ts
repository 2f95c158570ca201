import type { ValueOf } from "../../../../plugin-api/schema.js";
import { builtIn, CallError, flag } from "../../contract.js";
import { aptSources, SOURCES_FOLDER } from "./apt-sources.js";
import { readFile } from "./host-files.js";
import type { Repository } from "./repository.js";
import { FINGERPRINT, listOf, SIGNING_KEY, sortKeys } from "./signing-keys.js";
import { prepareRepository, REPOSITORY_STEPS } from "./steps.js";
import { COMMON_KEYS, option, REPOSITORY, readAddress, word, words } from "./values.js";

const TYPE_PATTERN = "^deb(-src)?$";

/** The keys that become fields of the same name. apt ignores a field's case. */
const FIELDS = {
  suites: words("Such as bookworm, or a path that ends with / for a flat repository."),
  components: words("Such as main."),
  architectures: words("The architectures to fetch."),
  languages: words("The languages of the descriptions to fetch."),
  targets: words("The kinds of index to fetch."),
  enabled: flag("Whether apt uses the repository.", true),
  trusted: option("Use the repository without checking its signature."),
  allow_insecure: option("Allow the repository to be unsigned."),
  allow_weak: option("Allow a signature with a weak digest."),
  allow_downgrade_to_insecure: option("Allow a signed repository to become unsigned."),
  check_date: option("Whether to refuse an index that is dated in the future."),
  check_valid_until: option("Whether to refuse an index that has expired."),
  date_max_future: { type: "integer", minimum: 0, description: "How many seconds ahead an index may be dated." },
  by_hash: option("Whether to fetch an index by its hash."),
  pdiffs: option("Whether to update an index by patches."),
  inrelease_path: word("Where InRelease is, from the folder in which it usually is."),
} as const;

const PROPERTIES = {
  type: "object",
  additionalProperties: false,
  required: ["repository"],
  properties: {
    repository: REPOSITORY,
    types: {
      type: ["string", "array"],
      pattern: TYPE_PATTERN,
      minItems: 1,
      items: { type: "string", pattern: TYPE_PATTERN },
      default: "deb",
      description: "deb, deb-src, or a list of both.",
    },
    uris: words("The repository's URL."),
    ...FIELDS,
    signed_by: SIGNING_KEY,
    fingerprint: FINGERPRINT,
    ...COMMON_KEYS,
  },
} as const;

function field(key: string, value: string | readonly string[] | number | boolean | undefined): string {
  const text = typeof value === "boolean" ? (value ? "yes" : "no") : [value ?? []].flat().join(" ");
  return text === "" ? "" : `${key.replaceAll("_", "-").replace(/\b\w/g, (first) => first.toUpperCase())}: ${text}\n`;
}

function repositoryOf(given: ValueOf<typeof PROPERTIES>): Repository {
  const name = given.repository;
  const addresses = listOf(given.uris).map(readAddress);
  const suites = listOf(given.suites);
  if (!given.remove && (addresses.length === 0 || suites.length === 0))
    throw new CallError("`uris` and `suites` are required", { hint: "Only a task with `remove` can do without." });
  if (!given.remove && suites.some((suite) => suite.endsWith("/") !== (listOf(given.components).length === 0)))
    throw new CallError("a suite needs `components`, unless it ends with /, and then it can have none");
  const fields = (Object.keys(FIELDS) as (keyof typeof FIELDS)[]).map((key) => field(key, given[key]));
  const urls = addresses.map(({ url }) => url);
  return {
    ...aptSources(name, addresses),
    isEnabled: given.enabled,
    *find() {
      const file = yield* readFile(`${SOURCES_FOLDER}/${name}.sources`);
      return [{ file, hasEntry: file.text !== undefined, others: "", with: (entry) => entry }];
    },
    entry: (keyPaths) =>
      [field("types", given.types), field("URIs", urls), ...fields, field("signed_by", keyPaths)].join(""),
  };
}

export const deb822Repository = builtIn({
  description: "Writes or removes a .sources file for apt, with a signing key that is trusted for it alone.",
  namedBy: "repository",
  properties: PROPERTIES,
  check(given) {
    repositoryOf(given);
    sortKeys(given.signed_by, given.fingerprint);
  },
  prepare: (given, task) => prepareRepository(repositoryOf(given), { ...given, keys: given.signed_by }, task),
  ...REPOSITORY_STEPS,
});
