import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { freePort } from "../../scripts/moto.mjs";
import { Project, ROOT } from "./project.js";

/** An HTTP server on loopback for the current test. `requests` records what it was asked. */
export async function serve(handler, create = createServer, scheme = "http") {
  const requests = [];
  const server = create((request, response) => {
    requests.push({ url: request.url, headers: request.headers });
    handler(request, response, requests.length);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const host = `127.0.0.1:${server.address().port}`;
  return { server, requests, host, url: `${scheme}://${host}/` };
}

/** A real verdaccio with no uplinks, in which even reading needs a login. */
export async function startRegistry() {
  const scratch = new Project();
  const host = `127.0.0.1:${await freePort()}`;
  const url = `http://${host}/`;
  const config = {
    storage: "./storage",
    auth: { htpasswd: { file: "./htpasswd" } },
    uplinks: {},
    packages: { "**": { access: "$authenticated", publish: "$authenticated" } },
    web: { enable: false },
    log: { type: "stdout", level: "fatal" },
  };
  scratch.write({ "config.yaml": config });
  const program = join(ROOT, "node_modules/verdaccio/bin/verdaccio");
  const args = [program, "--config", scratch.path("config.yaml"), "--listen", host];
  const child = spawn(process.execPath, args, { cwd: scratch.directory, env: scratch.env, stdio: "ignore" });
  const exited = once(child, "exit");
  await vi.waitFor(() => fetch(`${url}-/ping`), { timeout: 60_000, interval: 100 });

  const put = async (path, body, headers) => {
    const init = {
      method: "PUT",
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify(body),
    };
    const response = await fetch(url + path, init);
    if (!response.ok) throw new Error(`PUT ${path}: ${await response.text()}`);
    return response.json();
  };
  const login = { name: "tester", password: "correct-horse" };
  const { token } = await put(`-/user/org.couchdb.user:${login.name}`, login);
  const fileName = (name, version) => `${name.split("/").at(-1)}-${version}.tgz`;

  return {
    url,
    host,
    token,
    login,
    npmrc: `registry=${url}\n//${host}/:_authToken=${token}\nfetch-retries=0\n`,
    publish(name, version, archive, tag = "latest") {
      const dist = {
        tarball: `${url}${name}/-/${fileName(name, version)}`,
        integrity: `sha512-${createHash("sha512").update(archive).digest("base64")}`,
        shasum: createHash("sha1").update(archive).digest("hex"),
      };
      const body = {
        name,
        "dist-tags": { [tag]: version },
        versions: { [version]: { name, version, dist } },
        _attachments: { [fileName(name, version)]: { data: archive.toString("base64"), length: archive.length } },
      };
      return put(name.replace("/", "%2f"), body, { authorization: `Bearer ${token}` });
    },
    /** Changes what is served, behind the registry's back. */
    replaceArchive: (name, version, archive) =>
      writeFileSync(scratch.path(`storage/${name}/${fileName(name, version)}`), archive),
    async stop() {
      child.kill("SIGKILL");
      await exited;
      scratch.remove();
    },
  };
}
