import { execFileSync, spawn } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, connect as dial } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { freePort, makeKey } from "../../support/loopback-sshd.mjs";
import { requireProgram } from "../../support/prerequisites.js";
import { project } from "../../support/project.js";
import { sharedSshd, startSshd } from "../../support/sshd.js";
import { PASSWORD, sshdWithAccounts } from "./accounts.js";
import {
  connect,
  content,
  eventually,
  failureOf,
  firstOnPath,
  isRunning,
  pidsIn,
  programs,
  skipGracePeriod,
  which,
} from "./fixtures.js";

const shared = sharedSshd();

/** The same server, with these lines first in the client's configuration. */
function configured(sshd, ...lines) {
  const text = `${lines.join("\n")}\n${readFileSync(sshd.sshConfig, "utf8")}`;
  return { ...sshd, sshConfig: project({ config: text }).path("config") };
}

/** A TCP relay to the server, which can go silent, or turn the first few callers away. */
async function relayTo(sshd, refusals = 0) {
  const sockets = [];
  let callers = 0;
  const server = createServer((socket) => {
    socket.on("error", () => {});
    if (++callers <= refusals) return socket.destroy();
    const onward = dial(sshd.port, "127.0.0.1").on("error", () => {});
    sockets.push(socket, onward);
    socket.pipe(onward).pipe(socket);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const cut = () => sockets.map((socket) => socket.destroy());
  onTestFinished(() => void (cut() && server.close()));
  return { port: server.address().port, cut, silence: () => sockets.map((socket) => socket.unpipe()) };
}

const unreachable = (message, hint) => ({
  code: "unreachable",
  message: expect.stringMatching(message),
  hint: expect.stringContaining(hint),
});

describe("connecting", () => {
  test("a long host name works, a terminal is never allocated, and work starts at home", async (context) => {
    const sshd = configured(await shared(context), "RequestTTY force", "RemoteCommand tmux");
    const { host } = connect({ sshd, ssh: { hostname: `${"long.".repeat(45)}test` } });
    expect((await host.shell('echo "[$SSH_TTY]"; pwd')).out).toBe(`[]\n${sshd.home}\n`);
  });

  test("a jump host's own ProxyJump is followed, and `ProxyJump none` is direct", async (context) => {
    const outer = await startSshd(context);
    const inner = await startSshd(context, { jump: outer });
    const sshd = await startSshd(context, { jump: inner, clientConfig: "Host direct\n  ProxyJump none" });
    const logins = () => [outer, inner, sshd].map((server) => server.log().split("Accepted publickey").length - 1);
    expect((await connect({ sshd }).host.shell("pwd")).out).toBe(`${sshd.home}\n`);
    await eventually(() => expect(logins()).toEqual([1, 1, 1]));
    await connect({ sshd, ssh: { hostname: "direct" } }).host.stat("/");
    await eventually(() => expect(logins()).toEqual([1, 1, 2]));
  });

  test("what a login prints is in no result and no error", async (context) => {
    const serverConfig = "ForceCommand printf 'Welcome\\n0'; printf Warning >&2; eval $SSH_ORIGINAL_COMMAND";
    const { host } = connect({ sshd: await startSshd(context, { serverConfig }) });
    expect((await host.system()).kernel).toMatch(/^\w+$/);
    expect(await host.run(["echo", "a"])).toEqual({ rc: 0, out: "a\n", err: "" });
    const lost = await failureOf(host.shell("kill -KILL $PPID"));
    expect(lost).toMatchObject({ code: "unreachable", message: "lost the connection to web1" });
  });

  test("a host that is down fails a task that asks nothing, in ssh's own words", async (context) => {
    const { use } = connect({ sshd: await shared(context), ssh: { port: await freePort() } });
    expect(await failureOf(use(async () => "done"))).toMatchObject(
      unreachable(/web1: ssh: .*Connection refused/, "is up"),
    );
  });

  test("a host name is never an option", async (context) => {
    const files = project();
    const { host } = connect({ sshd: await shared(context), ssh: { hostname: `-E${files.path("log")}` } });
    await host.stat("/").catch((error) => expect(error.diagnostics[0].code).toBe("unreachable"));
    expect(files.has("log")).toBe(false);
  });

  test("a missing ssh and a broken configuration are named", async (context) => {
    const sshd = await shared(context);
    const withoutSsh = connect({ sshd, env: { PATH: programs({}) } }).host;
    expect(await failureOf(withoutSsh.stat("/"))).toMatchObject(unreachable(/cannot start ssh/, "openssh-client"));
    const misconfigured = connect({ sshd: configured(sshd, "Colour blue") }).host;
    expect(await failureOf(misconfigured.stat("/"))).toMatchObject(unreachable(/colour/, "configuration file"));
  });

  test("the user's own time-outs win, and no user, port or key is forced", async (context) => {
    const sshd = await shared(context);
    async function argumentsWith(...lines) {
      const PATH = firstOnPath({ ssh: ['echo "$*" >"$HOME/args"', `exec ${which("ssh")} "$@"`] });
      const { host, files } = connect({ sshd: configured(sshd, ...lines), env: { PATH } });
      await host.stat("/");
      return files.read("../home/args");
    }
    const plain = await argumentsWith();
    expect(plain).toMatch(/BatchMode=yes .*ConnectTimeout=15 .*ServerAliveInterval=15 -- web1/);
    expect(plain).not.toMatch(/ -[lpiA] |HostKey|KnownHosts/);
    expect(await argumentsWith("ConnectTimeout 77", "ServerAliveInterval 88")).toMatch(/Timeout=77 .*Interval=88 /);
  });

  test("many hosts on one server stay under its MaxStartups", async (context) => {
    const sshd = await startSshd(context, { serverConfig: "MaxStartups 10" });
    const { hostWith } = connect({ sshd });
    const found = await Promise.all(Array.from({ length: 20 }, (_, index) => hostWith({}, `web${index}`).stat("/")));
    expect(found.map(({ type }) => type)).toEqual(Array(20).fill("directory"));
    expect(sshd.log()).not.toContain("MaxStartups");
  });

  test("a server that hangs up before its greeting is tried again", async (context) => {
    const sshd = await shared(context);
    const { port } = await relayTo(sshd, 1);
    expect((await connect({ sshd, ssh: { port } }).host.stat("/")).type).toBe("directory");
  });
});

describe("host keys", () => {
  test.for([{}, { loginPassword: "yes" }])("an unknown key is not accepted, with %o", async (settings, context) => {
    const files = project({ known: "" });
    const sshd = configured(await shared(context), `UserKnownHostsFile ${files.path("known")}`);
    const { host } = connect({ sshd, ...settings });
    expect(await failureOf(host.stat("/"))).toMatchObject(unreachable(/Host key verification failed/, "not known"));
    expect(files.read("known")).toBe("");
  });

  test("accept-new is followed, and a changed key is fatal", async (context) => {
    const files = project({ known: "" });
    const sshd = configured(
      await shared(context),
      `UserKnownHostsFile ${files.path("known")}`,
      "StrictHostKeyChecking accept-new",
    );
    await connect({ sshd }).host.stat("/");
    expect(files.read("known")).toContain(sshd.alias);
    files.write({ known: `${sshd.alias} ${makeKey(files.path("other"))}` });
    expect(await failureOf(connect({ sshd }).host.stat("/"))).toMatchObject(
      unreachable(/IDENTIFICATION HAS CHANGED/, "has changed"),
    );
  });
});

describe("keys", () => {
  const denied = unreachable(/Permission denied/, "--ask-login-password");

  test("a key file is opened with its passphrase, and nothing is left on the controller", async (context) => {
    const sshd = await startSshd(context);
    const files = project();
    const keyFile = files.path("my key");
    writeFileSync(sshd.authorizedKeys, makeKey(keyFile, { passphrase: PASSWORD }));
    const { host, connections } = connect({
      sshd,
      ssh: { keyFile, passphrase: PASSWORD },
      env: { TMPDIR: files.home },
    });
    expect((await host.shell("env; ps -A -ww -o args=")).out).not.toContain(PASSWORD);
    expect(() => execFileSync("grep", ["-rqF", PASSWORD, files.home])).toThrow();
    await connections.close();
    expect(readdirSync(files.home)).toEqual([".npmrc"]);
    for (const passphrase of [undefined, "wrong"]) {
      expect(await failureOf(connect({ sshd, ssh: { keyFile, passphrase } }).host.stat("/"))).toMatchObject(denied);
    }
  });

  test("a comment chooses among the agent's keys, and the agent is forwarded only on request", async (context) => {
    const sshd = await startSshd(context);
    const files = project();
    const env = { SSH_AUTH_SOCK: files.path("agent") };
    const agent = spawn("ssh-agent", ["-D", "-a", env.SSH_AUTH_SOCK], { stdio: "ignore" });
    onTestFinished(() => void agent.kill());
    makeKey(files.path("other"), { comment: "deploy" });
    writeFileSync(sshd.authorizedKeys, makeKey(files.path("right"), { comment: "deploy key" }));
    await eventually(() => expect(existsSync(env.SSH_AUTH_SOCK)).toBe(true));
    expect((await files.exec("ssh-add", ["other", "right"], { env })).code).toBe(0);

    const withKey = (keyComment, settings) => connect({ sshd, ssh: { keyComment }, env, ...settings }).host;
    expect((await withKey("deploy key").shell("echo $SSH_AUTH_SOCK")).out).toBe("\n");
    expect((await withKey("deploy key", { forwardsAgent: true }).shell("ssh-add -l")).out).toContain("deploy key");
    expect(await failureOf(withKey("deploy").stat("/"))).toMatchObject(denied);
    expect(await failureOf(withKey("absent").stat("/"))).toMatchObject(
      unreachable(/no key with the comment/, "ssh-add"),
    );
  });
});

describe("accounts", () => {
  const accounts = sshdWithAccounts({
    serverConfig: "UsePAM yes\nPasswordAuthentication yes\nKbdInteractiveAuthentication yes",
  });

  test.for(["password", "keyboard-interactive"])("a password logs in by %s", async (method, context) => {
    const sshd = configured(await accounts(context), `PreferredAuthentications ${method}`);
    const withPassword = (loginPassword) => connect({ sshd, ssh: { user: "bob" }, loginPassword }).host;
    expect((await withPassword(PASSWORD).shell("id -un")).out).toBe("bob\n");
    expect(await failureOf(withPassword("wrong").stat("/"))).toMatchObject(unreachable(/Permission denied/, "--user"));
  });

  test("a jump host is not given the destination's password", async (context) => {
    const jump = await accounts(context);
    const clientConfig = `Host ${jump.alias}\n  User bob\n  PreferredAuthentications password\n  NumberOfPasswordPrompts 1`;
    const { host } = connect({ sshd: await startSshd(context, { jump, clientConfig }), loginPassword: PASSWORD });
    expect((await failureOf(host.stat("/"))).message).toMatch(/bob@.*Permission denied/);
  });

  test.for(["tcsh", "zsh", "fish"])("%s as the login shell makes no difference", async (shell, context) => {
    requireProgram(context, shell, shell);
    const { host } = connect({ sshd: await accounts(context), ssh: { user: `${shell}-user` } });
    expect((await host.shell("x=$(echo 'a!b'); echo $x $SHELL")).out).toBe(`a!b ${which(shell)}\n`);
  });
});

describe("a connection that fails", () => {
  test("in the middle of a file leaves the old one and no litter, and the next task reconnects", async (context) => {
    const PATH = firstOnPath({ ssh: ['echo $$ >"$HOME/pid"', `exec ${which("ssh")} "$@"`] });
    const { host, files } = connect({ sshd: await shared(context), env: { PATH } });
    files.write({ file: "old" });
    const half = Buffer.from(`touch ${files.path("ran")}\n`.repeat(5000));
    async function* chunks() {
      yield half;
      expect(readdirSync(files.directory)).toHaveLength(2);
      process.kill(Number(files.read("../home/pid")), "SIGKILL");
      yield half;
    }
    const failed = await failureOf(host.write(files.path("file"), { ...content(`${half}${half}`), chunks }, {}));
    expect(failed).toMatchObject(unreachable(/lost the connection to web1/, "again"));
    await eventually(() => expect(readdirSync(files.directory)).toEqual(["file"]));
    expect(String(await host.read(files.path("file")))).toBe("old");
  });

  test("takes the running program and its folder with it", async (context) => {
    const sshd = await shared(context);
    const { port, cut } = await relayTo(sshd);
    const { host, files } = connect({ sshd, ssh: { port } });
    const failed = failureOf(host.runProgram(content(`#!/bin/sh\necho $$ >${files.path("pid")}; sleep 60`), ""));
    const [pid] = await pidsIn(files.path("pid"), 1);
    cut();
    expect((await failed).code).toBe("unreachable");
    await eventually(() => expect([isRunning(pid), readdirSync(sshd.home)]).toEqual([false, []]));
  });

  test("in silence still times out, at both ends", async (context) => {
    const sshd = await shared(context);
    const { port, silence } = await relayTo(sshd);
    const { host, hostWith, files, clock } = connect({ sshd, ssh: { port } });
    await host.stat("/");
    // The host counts this limit down by itself, in real time.
    const failed = failureOf(hostWith({ timeoutSeconds: 1 }).shell(`echo $$ >${files.path("pid")}; sleep 60`));
    const [pid] = await pidsIn(files.path("pid"), 1);
    silence();
    clock.expire(1000);
    await skipGracePeriod(clock);
    expect(await failed).toMatchObject({ code: "task-timeout", message: "timed out after 1 second" });
    await eventually(() => expect(isRunning(pid)).toBe(false));
  });

  test("to answer at all does not hold up an abort", async (context) => {
    const PATH = firstOnPath({
      ssh: [`case "$*" in *" -G "*) exec ${which("ssh")} "$@" ;; esac`, 'echo $$ >"$HOME/pid"', "exec sleep 600"],
    });
    const { host, files, connections } = connect({ sshd: await shared(context), env: { PATH } });
    const failed = failureOf(host.stat("/"));
    const [pid] = await pidsIn(files.path("../home/pid"), 1);
    await connections.abort();
    expect([(await failed).code, isRunning(pid)]).toEqual(["interrupted", false]);
  });
});
