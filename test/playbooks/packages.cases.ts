import { expect, test } from "vitest";
import { binFirst, task, tree, wrap } from "../support/alternate-root.js";
import { onHost } from "../support/playbooks.js";

// SQLite's side files and the tools' locks come with any read, and dnf makes its scratch folder inside the root.
// zypper derives AutoInstalled from its history when it first reads one, and dnf's first use makes its state files.
const INCIDENTAL =
  /-(shm|wal)$|AutoInstalled$|\.lock$|\.pid$|^(tmp|run|var\/run|var\/tmp)(\/|$)|^var\/(cache|cache\/dnf(\/expired_repos.json)?|lib\/dnf(\/history.sqlite)?)$/;

export async function withPackages(context, transport, tag, prepare) {
  const host = await onHost(context, transport, { env: binFirst });
  prepare(context, host.made);
  const demo = (keys) => task(tag, { package: "demo", ...keys });
  const snapshot = () => tree(host.made.path("root"), INCIDENTAL);
  return {
    made: host.made,
    run: host.run,
    plan: (keys) => host.plan(demo(keys)),
    apply: (keys) => host.apply(demo(keys)),
    results: async (command, ...tasks) => (await host.run(command, tasks.map(demo).join(""))).results,
    converge: (keys) => host.converge(demo(keys), { snapshot }),
    installed: () => host.made.has("root/opt/demo") && host.made.read("root/opt/demo"),
  };
}

/** A brew with one formula, demo@2, and one cask, viewer. `root/offered` is the version of both. */
export function scriptedBrew(_context, made) {
  made.write({ "root/offered": "2.0" });
  wrap(made, {
    brew: `[ "$HOMEBREW_NO_AUTO_UPDATE$NONINTERACTIVE$HOMEBREW_NO_AUTOREMOVE" = 111 ] || exit 9
cd "$project/root"; echo "$*" >>../brew.log; command=$1; shift
case $command in
  --cache) exec echo "$project/brew-cache" ;;
  tap) exit ;;
  update) [ ! -e upstream ] || cp upstream offered; exit ;;
  info | uninstall) shift ;;
esac
for name; do
  case $name in demo@2 | viewer) ;; *) echo "Error: No available formula with the name \\"$name\\"." >&2; exit 1 ;; esac
done
offered=$(cat offered) formulae= casks=
for name; do
  have=$(cat "$name" 2>/dev/null) outdated=false kegs= app=null
  [ -z "$have" ] || { kegs="{\\"version\\":\\"$have\\"}" app="\\"$have\\""; [ "$have" = "$offered" ] || outdated=true; }
  case $command:$name in
    install:* | upgrade:*) [ -e stuck ] || cp offered "$name" ;;
    uninstall:*) rm "$name" ;;
    info:viewer) casks=$(printf '{"token":"viewer","installed":%s,"version":"%s","outdated":%s}' $app $offered $outdated) ;;
    info:*) formulae=$(printf '{"name":"demo@2","installed":[%s],"versions":{"stable":"%s"},"revision":0,"outdated":%s}' \\
      "$kegs" $offered $outdated) ;;
  esac
done
[ $command != info ] || printf '{"formulae":[%s],"casks":[%s]}' "$formulae" "$casks"`,
  });
}

export function homebrewCases(transport) {
  test(`installs name@version, updates and removes (${transport})`, async (context) => {
    const { made, converge } = await withPackages(context, transport, "homebrew", scriptedBrew);
    expect(await converge({ version: "2" })).toMatchObject({ status: "created" });
    made.write({ "root/offered": "2.1" });
    expect((await converge({ version: "2", update: true })).diff).toContain("version: 2.0 -> 2.1");
    expect(made.read("root/demo@2")).toBe("2.1");
    expect(await converge({ version: "2", remove: true })).toMatchObject({ status: "removed" });
  });
}
