import { type Asking, ask, hostModule } from "kombustion/plugin-api";
import { asOperand, failure, succeed } from "./programs.js";

// Moving a link of the same name into the directory is one rename. Moving it onto the old link would follow that one.
const PUT_LINK = `set -e
directory=$1 name=$2 target=$3 ownership=$4
stage=$(mktemp -d "$directory.link.XXXXXX")
trap 'rm -f "$stage/$name"; rmdir "$stage"' EXIT
ln -s -- "$target" "$stage/$name"
[ -z "$ownership" ] || chown -h -- "$ownership" "$stage/$name"
mv -f "$stage/$name" "$directory"`;

interface Link {
  readonly path: string;
  readonly target?: string;
  readonly owner?: string;
  readonly group?: string;
}

/** With a final slash, the path would mean what the link points to. */
const linkPath = ({ path }: Link): string => asOperand(path).replace(/(?<=.)\/+$/, "");

function* putLink(link: Link): Asking<void> {
  const { target = "", owner = "", group } = link;
  const path = linkPath(link);
  const nameStart = path.lastIndexOf("/") + 1;
  const ownership = group === undefined ? owner : `${owner}:${group}`;
  const args = [path.slice(0, nameStart), path.slice(nameStart), target, ownership];
  const result = yield* ask.run(["sh", "-c", PUT_LINK, "sh", ...args]);
  if (result.rc !== 0) throw failure(`making the link ${link.path}`, result);
}

export const symlink = hostModule({
  description: "Makes, repoints or removes a symbolic link. An old link is replaced in one step.",
  properties: {
    type: "object",
    additionalProperties: false,
    required: ["path"],
    properties: {
      path: { type: "string", minLength: 1, description: "The link. Its directory must exist." },
      target: {
        type: "string",
        format: "path",
        minLength: 1,
        description: "What it points to, which need not exist. A relative target starts from the link's directory.",
      },
      owner: { type: "string", pattern: "^[^:]+$", description: "The link's own owner, by name or number." },
      group: { type: "string", pattern: "^[^:]+$", description: "The link's own group, by name or number." },
      force: { type: "boolean", default: false, description: "Replace a file at `path`. A directory never is." },
      remove: { type: "boolean", default: false, description: "Remove the link, and not what it points to." },
    },
  },
  *query(task) {
    const { path, target, force, remove } = task;
    if (target === undefined && !remove) throw new Error("target is required, unless remove is set");
    const [found, link] = yield* ask.all([ask.stat(linkPath(task)), ask.run(["readlink", "-n", linkPath(task)])]);
    if (found === null) return remove ? { need: "nothing" } : { need: "create", diff: `target: ${target}` };
    if (found.type !== "link") {
      if (found.type === "directory") throw new Error(`${path} is a directory, not a link`);
      if (remove) throw new Error(`${path} is a file, not a link`);
      if (!force) throw new Error(`${path} is a file; set force: true to replace it with the link`);
      return { need: "modify", fields: ["target"], diff: `target: (a file) -> ${target}` };
    }
    if (link.rc !== 0) throw failure("readlink", link);
    if (remove) return { need: "remove", diff: `path: ${path}\ntarget: ${link.out}` };
    const spellings = {
      target: [link.out],
      owner: [found.owner, String(found.uid)],
      group: [found.group, String(found.gid)],
    };
    const fields = (["target", "owner", "group"] as const).filter(
      (field) => task[field] !== undefined && !spellings[field].includes(task[field]),
    );
    if (fields.length === 0) return { need: "nothing" };
    const diff = fields.map((field) => `${field}: ${spellings[field][0]} -> ${task[field]}`).join("\n");
    return { need: "modify", fields, diff };
  },
  create: putLink,
  *modify(task) {
    // Ownership that the task leaves out is kept, which only root can do.
    const [found, user] = yield* ask.all([ask.stat(linkPath(task)), succeed(["id", "-u"])]);
    const kept = found?.type === "link" && user === "0" ? { owner: String(found.uid), group: String(found.gid) } : {};
    yield* putLink({ ...kept, ...task });
  },
  *remove(task) {
    yield* succeed(["rm", "-f", linkPath(task)]);
  },
});
