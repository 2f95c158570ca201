import { fromJson, type Mapping } from "../../../documents/value.js";
import type { Asking } from "../../../plugin-api/asks.js";
import { host } from "../asks.js";
import { builtIn, CallError, flag } from "../contract.js";

const FLAVOURS = { rhel: "EL", debian: "Debian", arch: "Arch" };
const OS_RELEASE = ["/etc/os-release", "/usr/lib/os-release"];

export const facts = builtIn({
  description:
    "Sets jet_os_type, jet_arch, jet_os_flavor, and jet_os_release_KEY for each key of os-release. Lookups see them as facts.",
  properties: {
    type: "object",
    additionalProperties: false,
    properties: {
      facter: flag("Also run facter, and keep what it prints under that name.", false),
      ohai: flag("The same for ohai.", false),
    },
  },
  query: () => ({ need: "passive" }),
  *passive({ facter, ohai }) {
    const { kernel, architecture } = yield* host.system();
    const isMac = kernel === "Darwin";
    const release = isMac ? new Map<string, string>() : yield* osRelease();
    const family = `${release.get("id")} ${release.get("id_like")}`.split(" ");
    const flavour = Object.entries(FLAVOURS).find(([id]) => family.includes(id))?.[1];
    const result: Mapping = new Map([
      ["jet_os_type", isMac ? "MacOS" : kernel],
      ["jet_arch", architecture],
      ["jet_os_flavor", isMac ? "OSX" : (flavour ?? "Unknown")],
    ]);
    for (const [key, value] of release) result.set(`jet_os_release_${key}`, value);
    if (facter) result.set("facter", fromJson(yield* jsonFrom(["facter", "--json"])));
    if (ohai) result.set("ohai", fromJson(yield* jsonFrom(["ohai"])));
    return { result };
  },
  async conclude(done, task) {
    task.addFacts(done.result as Mapping);
    return done;
  },
});

function* osRelease(): Asking<Map<string, string>> {
  // A host may have neither file, but one that is there must be read.
  const result = yield* host.probe([
    "sh",
    "-c",
    'for file; do [ ! -e "$file" ] || exec cat "$file"; done',
    "sh",
    ...OS_RELEASE,
  ]);
  if (result.rc !== 0) throw new CallError("cannot read os-release", { detail: result.err.trim() || undefined });
  const entries = Array.from(result.out.matchAll(/^(\w+)=(["']?)(.*?)\2\s*$/gm), ([, key = "", , value = ""]) => {
    return [key.toLowerCase(), value.replace(/\\(.)/g, "$1")] as const;
  });
  return new Map(entries);
}

function* jsonFrom(command: readonly string[]): Asking<unknown> {
  const output = yield* host.output(command);
  try {
    return JSON.parse(output);
  } catch {
    throw new CallError(`${command[0]} did not print JSON`, { detail: output.trim() || undefined });
  }
}
