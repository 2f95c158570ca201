import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, test } from "vitest";
import { binFirst, failure, IGNORE_ERRORS, sh, wrap } from "../support/alternate-root.js";
import { play } from "../support/playbooks.js";
import { CLONE, gitCases, withUpstream } from "./git.cases.js";

describe("git", () => {
  gitCases("local");

  test("update: false needs no repository, and a new address becomes the origin", async (context) => {
    const { made, within, commit, plan, apply, converge } = await withUpstream(context, "local");
    await apply({});
    commit("upstream", "file", "two");
    sh(made, "mv upstream moved");
    expect(await plan({ update: false })).toMatchObject({ status: "matched" });
    expect(await converge({ repo: "moved" })).toMatchObject({ fields: ["repo", "version"] });
    expect(within(CLONE, "git remote get-url origin")).toBe(made.path("moved"));
  });

  test("edits and ignored files are never overwritten", async (context) => {
    const { made, within, commit, apply, content } = await withUpstream(context, "local");
    await apply({});
    made.write({ [`${CLONE}/file`]: "mine", [`${CLONE}/.env`]: "mine", [`${CLONE}/.git/info/exclude`]: ".env" });
    commit("upstream", "other", "two");
    expect(await apply({})).toMatchObject({ status: "modified" });
    commit("upstream", ".env", "three");
    expect(await apply({})).toMatchObject(failure("would be overwritten"));
    expect(content(".env")).toBe("mine");
    within(CLONE, "rm .env");
    commit("upstream", "file", "four");
    expect(await apply({})).toMatchObject(failure("would be overwritten"));
    expect(content()).toBe("mine");
  });

  test("local commits are never lost", async (context) => {
    const { within, commit, plan, apply, content } = await withUpstream(context, "local");
    await apply({});
    commit(CLONE, "file", "mine");
    expect(await plan({})).toMatchObject({ status: "matched" });
    commit("upstream", "other", "two");
    expect(await apply({})).toMatchObject(failure("fast-forward"));
    expect(await plan({})).toMatchObject(failure("diverged"));
    within(CLONE, "git checkout --detach");
    commit(CLONE, "file", "loose");
    expect(await apply({ branch: "next" })).toMatchObject(failure("on no branch"));
    expect(content()).toBe("loose");
  });

  test.for(["plan", "apply"])(
    "%s refuses a tag, an option for an address, and an occupied path",
    async (command, context) => {
      const { made, results } = await withUpstream(context, "local");
      expect(
        await results(
          command,
          { branch: "v1", ...IGNORE_ERRORS },
          { repo: "--version", ...IGNORE_ERRORS },
          { path: made.path("work") },
        ),
      ).toMatchObject(
        ["no such branch", "does not appear to be a git repository", "nor an empty directory"].map(failure),
      );
      expect(made.has(CLONE)).toBe(false);
    },
  );

  test("credentials in a URL are not shown", async (context) => {
    const { within, apply, results } = await withUpstream(context, "local");
    const server = createServer((_, response) => response.writeHead(404).end()).listen(0, "127.0.0.1");
    context.onTestFinished(() => server.close());
    await once(server, "listening");
    const address = `127.0.0.1:${server.address().port}/shop.git`;
    const repo = `http://t0ken:s3cret@${address}?key=s3cret`;
    await apply({});
    within(CLONE, `git remote set-url origin '${repo}'`);
    const planned = await results("plan", { repo, ...IGNORE_ERRORS }, {});
    expect(planned).toMatchObject([failure(address), { diff: expect.stringContaining(`http://***@${address}`) }]);
    expect(JSON.stringify(planned.map(({ message, diff }) => [message, diff]))).not.toMatch(/t0ken|cret/);
  });

  test("a password in a mistyped address is not shown, and git is not given it", async (context) => {
    const { made } = await withUpstream(context, "local");
    wrap(made, { git: 'touch "$project/ran"' });
    const addresses = [
      "ann:s3cret@http://127.0.0.1:9/site.git",
      "s3cret@http://127.0.0.1:9/site.git",
      "ann:s3cret@127.0.0.1:site.git",
      "http//ann:s3cret@127.0.0.1:9/site.git",
      "http:/ann:s3cret@127.0.0.1:9/site.git",
      "htp://ann:s3cret@127.0.0.1:9/site.git",
      "ssh://ann:s3cret@127.0.0.1:9/site.git",
      " http://ann:s3cret@127.0.0.1:9/site.git",
      "http://http://ann:s3cret@127.0.0.1:9/site.git",
      "http://127.0.0.1:9/s3cret@127.0.0.1:9/site.git",
      "http://ann:s3cret.127.0.0.1/site.git",
      "hg::http://ann:s3cret@127.0.0.1:9/site.git",
    ];
    for (const repo of addresses) {
      const { stdout, stderr } = await made
        .write({ "site.yml": play(`- !git\n  repo: "${repo}"\n  path: site`) })
        .run("apply site.yml", { env: binFirst(made) });
      expect(stderr, repo).toContain("not a valid address");
      expect([(stdout + stderr).includes("s3cret"), made.has("ran")], repo).toEqual([false, false]);
    }
  });

  test.for([
    ["ann:s3%2Fcr'et@x", "ann:s3/cr'et@x"],
    ["s3token", "s3token:"],
  ])("%s reaches the server, but neither git's arguments nor a file", async ([written, sent], context) => {
    const { made, within, commit, converge, content } = await withUpstream(context, "local");
    const server = createServer((request, response) => {
      if (request.headers.authorization !== `Basic ${btoa(sent)}`)
        return response.writeHead(401, { "WWW-Authenticate": "Basic" }).end();
      const file = `upstream/.git${request.url.split("?")[0]}`;
      return made.has(file) ? response.end(made.bytes(file)) : response.writeHead(404).end();
    }).listen(0, "127.0.0.1");
    context.onTestFinished(() => server.close());
    await once(server, "listening");
    const address = `127.0.0.1:${server.address().port}/`;
    const repo = `http://${written}@${address}`;
    wrap(made, { git: 'echo "$*" >>"$project/arguments"; exec "$real" "$@"' });
    within("upstream", "git update-server-info");
    expect(await converge({ repo })).toMatchObject({ status: "created" });

    // A clone that has them stored loses them.
    made.write({ [`${CLONE}/.git/config`]: content(".git/config").replace(`http://${address}`, repo) });
    commit("upstream", "file", "two");
    within("upstream", "git update-server-info");
    expect(await converge({ repo })).toMatchObject({ fields: ["repo", "version"] });
    expect(content()).toBe("two");
    expect(spawnSync("grep", ["-rIlE", "s3(token|/cr|%2F)", made.path(CLONE), made.path("arguments")]).status).toBe(1);
  });

  test.for([true, false])("another repo does not keep the old one's commits (update: %s)", async (update, context) => {
    const { made, within, commit, plan, apply, content } = await withUpstream(context, "local");
    sh(made, "git clone upstream fork");
    commit("fork", "file", "forked");
    await apply({ repo: "fork" });
    for (const command of [plan, apply]) expect(await command({ update })).toMatchObject(failure("earlier origin"));
    commit("upstream", "other", "two");
    const refused = await apply({ update });
    expect(refused).toMatchObject(failure("earlier origin"));
    expect([content(), within(CLONE, "git remote get-url origin")]).toEqual(["forked", made.path("fork")]);
    within(CLONE, /`(git reset.*)`/.exec(refused.message)[1]);
    expect([(await apply({ update })).fields, content()]).toEqual([["repo"], "one"]);
  });

  test("a commit made on the host survives a new address, and one that was withdrawn is refused", async (context) => {
    const { made, within, commit, plan, apply, content } = await withUpstream(context, "local");
    commit("upstream", "file", "two");
    await apply({});
    commit(CLONE, "file", "mine");
    sh(made, "mv upstream moved");
    expect([(await apply({ repo: "moved" })).fields, content()]).toEqual([["repo"], "mine"]);
    within("moved", "git reset --hard HEAD^");
    expect(await plan({ repo: "moved" })).toMatchObject(failure("taken off"));
  });

  test("the tags on the branch follow the repository's, and none of the host's is lost", async (context) => {
    const { within, commit, plan, apply, converge } = await withUpstream(context, "local");
    await apply({});
    within(CLONE, "git tag mine");
    within("upstream", "git tag -a -m two v2; git checkout next");
    commit("upstream", "other", "aside");
    within("upstream", "git tag aside; git checkout main");
    expect(await plan({ update: false })).toMatchObject({ status: "matched" });
    expect(await converge({})).toMatchObject({ fields: ["tags"], diff: "tags: v2 (new)" });
    expect(within(CLONE, "git describe; git tag")).toBe("v2\nmine\nv1\nv2");

    commit("upstream", "file", "two");
    within("upstream", "git tag v3; git tag --force v1");
    await converge({});
    expect(within(CLONE, "git tag --points-at HEAD")).toBe("v1\nv3");
    expect(within(CLONE, "git for-each-ref refs/replaced-tags")).toContain(within(CLONE, "git rev-parse mine"));
  });

  test("core.sshCommand is used, to clone and to update", async (context) => {
    const { made, commit, converge, content } = await withUpstream(context, "local");
    wrap(made, { ssh: "exit 9", tunnel: '[ "$1" = --mine ] || exit; for last; do :; done; exec sh -c "$last"' });
    sh(made, `git config --global core.sshCommand 'tunnel --mine'`);
    const repo = `127.0.0.1:${made.path("upstream")}`;
    await converge({ repo });
    commit("upstream", "file", "two");
    await converge({ repo });
    expect(content()).toBe("two");
  });

  test("a ~ and a folder that cannot be listed are refused, and submodules are pointed out", async (context) => {
    const { made, commit, plan, apply } = await withUpstream(context, "local");
    expect(await plan({ repo: "~/upstream" })).toMatchObject(failure("not expanded"));
    wrap(made, { ls: "echo denied >&2; exit 2" });
    expect(await plan({ path: "work" })).toMatchObject(failure("denied"));
    commit("upstream", ".gitmodules", "\\#");
    expect((await apply({})).message).toContain("submodules were not checked out");
  });
});
