import type { Asking } from "../../../plugin-api/asks.js";
import { host } from "../asks.js";
import { type PackageIndex, refreshFailure } from "./package-index.js";

export const settings = (...pairs: string[]): string[] => pairs.flatMap((pair) => ["-o", pair]);

export const CACHE_IN_MEMORY = settings("Dir::Cache::pkgcache=", "Dir::Cache::srcpkgcache=");

const LOCATE = 'eval "$(apt-config shell folder Dir::State::lists/d)"; [ "$folder" ] || exit 127';

// Unlike an install, an update does not wait for its lock, which a host's daily job holds soon after it boots.
const UPDATE = `tries=60
while words=$(apt-get update --quiet -o APT::Update::Error-Mode=any "$@" 2>&1); status=$?
  case $words in *'Could not get lock'*) [ $((tries -= 1)) -gt 0 ] ;; *) false ;; esac
do sleep 2; done
printf '%s\\n' "$words"; exit $status`;

// apt before 2.1.16 ignores Error-Mode, and exits with 0 after these warnings.
const INCOMPLETE = /^W: (Failed to fetch|Some index files failed|An error occurred during the signature)/m;

/** Runs `apt-get update`, and gives what it printed. */
export function* aptUpdate(options: readonly string[] = []): Asking<string> {
  const result = yield* host.probe(["sh", "-c", UPDATE, "sh", ...options]);
  if (result.rc === 0 && !INCOMPLETE.test(result.out)) return result.out;
  throw refreshFailure("apt-get", result, result.out.match(/^[EW]: .*/gm)?.join("\n"));
}

// The hooks of an update write to the host. apt downloads as a user of its own, who must be able to enter the folder.
const PREPARE = `chmod 711 "$1" && mkdir -m 755 "$1/lists" || exit
printf '#clear APT::Update::%s;\\n' Pre-Invoke Post-Invoke Post-Invoke-Success Post-Invoke-Stats >"$1/apt.conf"`;

export const listsIn = (scratch: string): string[] => settings(`Dir::State::lists=${scratch}/lists`);

/** Prepares the folder, and gives the options with which an update changes nothing outside it. */
export function* confineTo(scratch: string): Asking<string[]> {
  yield* host.output(["sh", "-c", PREPARE, "sh", scratch]);
  return ["-c", `${scratch}/apt.conf`, ...listsIn(scratch), ...CACHE_IN_MEMORY];
}

export const aptIndex: PackageIndex = {
  locate: LOCATE,
  sources: `apt-get indextargets --no-release-info --format '$(URI)'; ls "$folder" | grep _`,
  *refresh() {
    yield* aptUpdate();
  },
  *refreshInto(scratch) {
    const options = yield* confineTo(scratch);
    // With the host's lists to start from, only what has changed is downloaded.
    yield* host.probe(["sh", "-c", `${LOCATE}; cp -pP "$folder"/*_* "$1/lists"`, "sh", scratch]);
    yield* aptUpdate(options);
  },
};
