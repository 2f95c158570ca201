import { readdirSync, readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { echo, failure, IGNORE_ERRORS, task } from "../support/alternate-root.js";
import { TestClock } from "../support/clock.js";
import { freePort } from "../support/loopback-sshd.mjs";
import { localHosts, onHost, play, runEvents, TRANSPORTS } from "../support/playbooks.js";
import { requireProgram } from "../support/prerequisites.js";
import { project } from "../support/project.js";
import { serve } from "../support/registry.js";
import { serveTls } from "../support/tls.js";

const http = (keys) => task("http", keys);
const HANDLER = "handlers: [!echo {msg: notified, with: {subscribe: h}}]";

/** `answer` gives [status, body, headers] for a request. `sent` has each request, with its body. */
async function withServer(context, answer, transport = "local") {
  requireProgram(context, "curl", "curl");
  const sent = [];
  const server = await serve(async (request, response) => {
    const { method, url, headers } = request;
    sent.push({ method, url, headers, body: await text(request) });
    const [status, body, more] = (await answer(sent.at(-1), sent.length)) ?? [200];
    response.writeHead(status, more).end(body);
  });
  return { ...(await onHost(context, transport)), url: server.url, sent };
}

test.for(TRANSPORTS)("a GET is passive, and a plan knows its answer (%s)", async (transport, context) => {
  const body = '{"version": 1.10, "note": "{{ here }}", "call": {"Fn::Call": ["fail", "x"]}}';
  const { run, url } = await withServer(context, () => [203, body, { "X-Node": "e" }], transport);
  const tasks = [
    http({ url, save: "r", return_content: true, and: { notify: "h" } }),
    echo("{{ r.status }} {{ r.headers.x-node }} {{ r.json.version }} {{ r.json.note }} {{ to_json r.json.call }}"),
    echo("{{ r.content }}"),
  ];
  for (const command of ["plan", "apply"]) {
    const { echoed, statuses } = await run(command, tasks.join(""), { more: HANDLER });
    expect(statuses).toEqual(["passive", "passive", "passive"]);
    expect(echoed).toEqual([expect.stringMatching(/^203 e 1.10 \{\{ here \}\} \{"Fn::Call"/), body]);
  }
});

test.for(TRANSPORTS)("a POST is a change, which a plan shows and never sends (%s)", async (transport, context) => {
  const { run, url, sent } = await withServer(context, () => [204], transport);
  const tasks = http({
    url: `${url}a/b`,
    method: "post",
    body: { n: 1, on: true, s: "{{ v }}" },
    and: { notify: "h" },
  });
  const more = `vars: {v: 'a"b'}\n${HANDLER}`;
  const body = '{"n":1,"on":true,"s":"a\\"b"}';
  expect([(await run("plan", tasks, { more })).results, sent]).toMatchObject([
    [{ status: "executed", diff: `POST ${url}a/b\nContent-Type: application/json\n\n${body}` }, { status: "notified" }],
    [],
  ]);
  expect((await run("apply", tasks, { more })).echoed).toEqual(["notified"]);
  expect(sent).toMatchObject([{ method: "POST", body, headers: { "content-type": "application/json" } }]);
});

test("each kind of body arrives as it was written", async (context) => {
  const { run, url, sent } = await withServer(context, () => [200]);
  const bodies = [
    "body: [1, true, '1']",
    "body: {a: x&y z, b: [1, 2]}\n  body_format: form-urlencoded",
    "body: |\n    @file\n    two",
    "body: !Var data",
    "body: '{\"a\": }'\n  body_format: json",
  ];
  const tasks = bodies.map((body) => `- !http\n  url: ${url}\n  method: PUT\n  ${body}\n`);
  const { results } = await run("apply", tasks.join(""), { more: "vars: {data: {k: [null]}}" });
  expect(sent.map(({ body }) => body)).toEqual(['[1,true,"1"]', "a=x%26y+z&b=1&b=2", "@file\ntwo\n", '{"k":[null]}']);
  expect(results.at(-1)).toMatchObject(failure("not valid JSON"));
});

test("a health check is retried until the status and the body are right", async (context) => {
  const answers = [
    [503, "<h1>busy</h1>"],
    [200, '{"state": "warming"}'],
    [200, "no JSON"],
    [200, '{"state": "up"}'],
  ];
  const { run, url } = await withServer(context, (_, count) => answers[count - 1]);
  const clock = new TestClock();
  const check = http({ url, failed_when: "(ne json.state 'up')", and: { retry: 9, delay: 2 } });
  const { events, statuses } = await run("apply", check, { clock });
  expect([statuses, clock.pauses]).toEqual([["passive"], [2000, 2000, 2000]]);
  expect(events.find(({ event }) => event === "retry").errors[0].message).toContain(
    `503, not 2xx.\nGET ${url}\n<h1>busy`,
  );
});

test("what decides success", async (context) => {
  const { run, url } = await withServer(context, () => [404, "none"]);
  const down = `http://127.0.0.1:${await freePort()}/`;
  const cases = [
    [{ url }, "failed"],
    [{ url, status_code: 404 }, "passive"],
    [{ url, status_code: [200, "{{ code }}"] }, "passive"],
    [{ url, failed_when: "(gte status 500)" }, "passive"],
    [{ url, failed_when: "(contains content 'bad status')" }, "failed"],
    [{ url: down, failed_when: "(gte status 500)" }, "failed"],
    [{ url: down, failed_when: false, save: "r" }, "passive"],
  ];
  const tasks = cases.map(([keys]) => http({ ...keys, ...IGNORE_ERRORS })).join("") + echo("{{ r.status }}");
  const { statuses, echoed } = await run("apply", tasks, { more: "vars: {code: 404}" });
  expect([statuses.slice(0, -1), echoed]).toEqual([cases.map(([, status]) => status), ["-1"]]);
});

test("changed_when decides a change, and keeps even a GET out of a plan", async (context) => {
  const { run, url, sent } = await withServer(context, () => [200, '{"did": true}']);
  const tasks = [
    http({ url, changed_when: "json.did" }),
    http({ url, method: "POST", changed_when: "(not json.did)" }),
    http({ url, method: "POST", changed_when: false }),
  ].join("");
  expect([(await run("plan", tasks)).statuses, sent]).toEqual([["executed", "executed", "passive"], []]);
  expect((await run("apply", tasks)).statuses).toEqual(["executed", "passive", "passive"]);
});

test("a failing check fails a plan only if nothing before it would change any host", async (context) => {
  const { url, sent } = await withServer(context, () => [503]);
  const made = project(localHosts({ web: ["a", "b"] }));
  const plan = (tasks) => runEvents(made.write({ "site.yml": play(tasks) }), "plan site.yml -i inventory");
  expect(await plan(http({ url }))).toMatchObject({ code: 1 });
  const change = task("file", { path: "new", with: { condition: "(eq facts.host 'a')" } });
  const { code, statuses } = await plan(change + http({ url, and: { retry: 5 } }));
  expect([code, statuses.slice(2), sent.length]).toEqual([0, ["unknown", "unknown"], 4]);
});

test("a pending handler may change the answer too, and a saved answer is then unknown", async (context) => {
  const { made, run, url } = await withServer(context, ({ url }) => [url === "/up" ? 200 : 503]);
  const first = play(echo("x"), "handlers: [!shell {cmd: 'true', with: {subscribe: h}}]");
  made.write({ "two.yml": first + play(http({ url })) });
  expect((await runEvents(made, "plan two.yml --notify h")).statuses).toEqual(["passive", "notified", "unknown"]);
  const tasks = [
    task("file", { path: "new" }),
    http({ url: `${url}up` }),
    http({ url: `${url}up`, save: "r" }),
    echo("{{ r.status }}"),
  ];
  expect((await run("plan", tasks.join(""))).statuses).toEqual(["created", "passive", "unknown", "unknown"]);
});

test("only GET and HEAD follow redirects unasked", async (context) => {
  const { run, url } = await withServer(context, ({ url }) => (url === "/" ? [302, "", { location: "/next" }] : [200]));
  const cases = [
    [{}, 200],
    [{ method: "HEAD" }, 200],
    [{ method: "POST" }, 302],
    [{ method: "POST", follow_redirects: "all" }, 200],
    [{ follow_redirects: false }, 302],
    [{ status_code: 302 }, 302],
  ];
  const tasks = cases.map(([keys]) => http({ url, ...keys, save: "r", ...IGNORE_ERRORS }) + echo("{{ r.status }}"));
  expect((await run("apply", tasks.join(""))).echoed).toEqual(cases.map(([, status]) => `${status}`));
});

test("the timeout is a total, which a trickle does not extend", async (context) => {
  requireProgram(context, "curl", "curl");
  const { url } = await serve((_, response) => {
    const trickle = setInterval(() => response.write("."), 20);
    response.on("close", () => clearInterval(trickle));
  });
  const { apply } = await onHost(context, "local");
  expect(await apply(http({ url, timeout: 0.3 }))).toMatchObject(failure("did not answer in time"));
});

test("a certificate is checked", async (context) => {
  requireProgram(context, "curl", "curl");
  const { made, run } = await onHost(context, "local");
  const { url } = await serveTls(context, made, (_, response) => response.end());
  const tasks = [IGNORE_ERRORS, { ca_path: "ca" }, { validate_certs: false }].map((keys) => http({ url, ...keys }));
  expect((await run("apply", tasks.join(""))).results).toMatchObject([
    failure("does not trust"),
    { status: "passive" },
    { status: "passive" },
  ]);
});

test("credentials reach the server, and no process's arguments or output", async (context) => {
  let commandLines = "";
  const { run, url, sent } = await withServer(context, (request) => {
    for (const pid of readdirSync("/proc").filter(Number)) {
      try {
        commandLines += readFileSync(`/proc/${pid}/cmdline`, "utf8");
      } catch {
        // The process has ended.
      }
    }
    return [401, JSON.stringify([request.headers, request.body, request.url.split("?")[0]])];
  });
  const keys = {
    url: `${url}hook/{{ hook }}?token=hush-query`,
    method: "POST",
    url_username: "ann",
    url_password: "hush-password",
    headers: { "X-Api-Key": "hush-header" },
    body: { client_secret: "hush-field" },
  };
  for (const command of ["plan", "apply"]) {
    const { stdout, stderr } = await run(command, http(keys), { more: "vars: {hook: hush0123456789abcdefghij}" });
    expect(stdout).toContain("POST");
    expect(stdout + stderr).not.toMatch(new RegExp(`hush|${btoa("ann:hush-password")}`));
  }
  expect(sent).toMatchObject([
    { headers: { authorization: `Basic ${btoa("ann:hush-password")}`, "x-api-key": "hush-header" } },
  ]);
  expect([commandLines.includes("curl"), commandLines.includes("hush-")]).toEqual([true, false]);
});

test("with a secret, the status is shown and the body is withheld", async (context) => {
  const { apply, url, sent } = await withServer(context, () => [403, "private"]);
  const tasks = http({ url, headers: { "X-Who": "{{ who }}" } });
  const { message } = await apply(tasks, { more: "vars: {who: !Deferred [env, HOME]}" });
  expect([message, sent[0].headers["x-who"]]).toEqual([
    expect.stringMatching(/403, not 2xx.\n\(withheld/),
    expect.stringContaining("/home"),
  ]);
});
