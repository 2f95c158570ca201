import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { localHosts, play, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";
import { BY_SYSTEM, echoLookup, factCases, levels } from "./lookups.cases.js";

describe("a fact that !facts would give", () => {
  factCases("local");

  test("is gathered for a value, and from facter", async () => {
    const made = project({
      "hiera.yaml": levels("common.yaml"),
      "data/common.yaml": "a: '%{facts.facter.role} %{jet_arch}'",
      "bin/facter": `#!/bin/sh\necho '{"role": "web"}'`,
      "site.yml": play(echoLookup("a")),
    });
    chmodSync(made.path("bin/facter"), 0o755);
    const { echoed } = await runEvents(made, "apply site.yml", {
      env: { PATH: `${made.path("bin")}:${process.env.PATH}` },
    });
    expect(echoed).toEqual([expect.stringMatching(/^web \w+$/)]);
  });

  test("is gathered for a plugin's module, which holds the connection", async () => {
    const made = project({
      ...BY_SYSTEM,
      "acme.ts": `import { ask } from "kombustion/plugin-api";
export default { prefix: "Acme", modules: { say: { properties: { type: "object" },
  query: () => ({ need: "passive" }), *passive() { return { message: yield* ask.lookup("pkg") }; } } } };`,
      "kombustion.yaml": "Plugins: {acme: {Name: ./acme.ts, Allow: [commands, lookup]}}",
      "site.yml": play("- !acme::say {}"),
    });
    await made.succeed("lock");
    const { results, stderr } = await runEvents(made, "apply site.yml");
    expect(results, stderr).toMatchObject([{ message: "linux" }]);
  });

  test("cannot decide a host's address, which a higher level can", async () => {
    const made = project({
      ...BY_SYSTEM,
      ...localHosts({ web: ["a", "b"] }),
      "data/hosts/a.yaml": "address: localhost",
      "site.yml": play(echoLookup("pkg"), "vars: {jet_ssh_hostname: !Call [lookup, address]}"),
    });
    const { echoed, recap, stderr } = await runEvents(made, "apply site.yml -i inventory");
    expect([echoed, recap.failed, stderr]).toEqual([["linux"], ["b"], expect.stringContaining("facts.jet_os_type")]);
  });

  test("is not confused with another, which keeps its warning", async () => {
    const made = project({
      ...BY_SYSTEM,
      "hiera.yaml": levels("%{jet_os_typ}.yaml", "common.yaml"),
      "site.yml": play(echoLookup("pkg")),
    });
    expect(await runEvents(made, "apply site.yml")).toMatchObject({
      echoed: ["common"],
      stderr: expect.stringContaining("Did you mean jet_os_type?"),
    });
  });
});

describe("a number", () => {
  const write = (value, key = "!Call [lookup, v]") =>
    project({
      "hiera.yaml": levels("common.yaml"),
      "data/common.yaml": `v: ${value}`,
      "site.yml": play(`- !file {path: ${key}}`),
    });

  test.for(["16.10", "012345670123", "0x1F", "1.0e+3", "22:22", "80,443"])("%s never reaches a host", async (value) => {
    const { statuses, stderr } = await runEvents(write(value), "apply site.yml");
    expect([statuses, stderr]).toEqual([["failed"], expect.stringMatching(/changes its spelling.*common.yaml:1/s)]);
  });

  test.for(["1e10", "1234e56", "123456789012345678901234567890", "16.1", "1.0"])("%s does, as it is", async (value) => {
    for (const key of ["!Call [lookup, v]", `"{{ lookup 'v' }}"`]) {
      const made = write(value, key);
      await made.succeed("apply site.yml");
      expect(made.has(value)).toBe(true);
    }
  });

  test("is not respelt on its way through the manifest's Vars", async () => {
    const manifest = "Playbooks: {web: {Playbook: site.yml, Vars: {v: !Call [lookup, v]}}}";
    const made = write("16.10", '"{{ v }}"').write({ "kombustion.yaml": manifest });
    const { code, stderr } = await made.run("apply");
    expect([code, stderr, made.has("16.1")]).toEqual([1, expect.stringContaining("changes its spelling"), false]);
  });
});

test("a doubt about the data is printed once for all hosts", async () => {
  const files = { "hiera.yaml": levels("common.yaml"), "data/common.yaml": "v: NO", "site.yml": play(echoLookup("v")) };
  const { stderr } = await project({ ...files, ...localHosts({ web: ["a", "b"] }) }).succeed(
    "apply site.yml -i inventory",
  );
  expect(stderr.match(/reads NO as/g)).toHaveLength(1);
});
