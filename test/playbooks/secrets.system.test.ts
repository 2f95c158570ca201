import { createServer } from "node:http";
import { describe, expect, test } from "vitest";
import { task } from "../support/alternate-root.js";
import { fn, functionPlugin, SECRET } from "../support/functions.js";
import { onHost, TRANSPORTS } from "../support/playbooks.js";
import { requireProgram } from "../support/prerequisites.js";

describe.for(TRANSPORTS)("over %s", (transport) => {
  test("a Deferred is answered on the host just before its task, and never in a plan", async (context) => {
    requireProgram(context, "curl", "curl");
    const requests = [];
    const server = createServer((request, response) => {
      requests.push(request.url);
      response.end("from the web");
    });
    await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
    context.onTestFinished(() => server.close());
    const { made, run } = await onHost(context, transport, {
      env: () => ({ HOST_TOKEN: SECRET }),
      files: {
        "acme.ts": functionPlugin(
          `functions: { ${fn("run", "*run(word) { return (yield* ask.run(['printenv', word])).out.trim(); }")} }`,
        ),
        "kombustion.yaml": "Plugins:\n  acme: {Name: ./acme.ts, Allow: [commands]}\n",
        "templates/a.hb": "{{ token }}|{{ upcase late }}|{{ web }}|{{ plugin }}",
      },
    });
    await made.succeed("lock");
    const more = `vars:
  token: !Deferred [env, HOST_TOKEN]
  late: !Deferred [read_file, ${made.path("late")}]
  web: !Deferred [read_url, "http://127.0.0.1:${server.address().port}/x"]
  plugin: !Deferred [acme::run, HOST_TOKEN]`;
    const tasks =
      task("shell", { cmd: "printf written >{{ here }}/late" }) +
      task("template", { src: "a.hb", dest: "{{ here }}/a" });
    expect([(await run("plan", tasks, { more })).statuses, requests]).toEqual([["executed", "unknown"], []]);
    const { stdout, stderr } = await run("apply", tasks, { more, args: ["--verbose"] });
    expect(made.has("a") && made.read("a"), stderr).toBe(`${SECRET}|WRITTEN|from the web|${SECRET}`);
    expect(stdout + stderr).not.toContain(SECRET);
  });
});
