import { expect, test } from "vitest";
import { onHost } from "../support/playbooks.js";
import { roleFiles } from "../support/shared-roles.js";

test("a packed role converges over SSH", async (context) => {
  const bytes = Buffer.alloc(300_000, Buffer.from([0, 255, 13, 10]));
  const tasks = '- !copy {src: data, dest: "{{ here }}/data"}\n- !template {src: a, dest: "{{ here }}/conf"}';
  const files = roleFiles(tasks, { "files/data": bytes, "templates/a": "port {{ port }}" }, "{port: 80}");
  const { made, converge } = await onHost(context, "ssh", { files });
  await made.succeed("plugin pack acme --out acme.tgz");
  await made.write({ "kombustion.yaml": "Plugins: {acme: {Name: ./acme.tgz, Allow: [commands]}}" }).succeed("lock");
  const snapshot = () => ["data", "conf"].map((file) => made.has(file) && made.read(file));
  await converge("[]", { more: "roles: [acme::web]", snapshot });
  expect([made.bytes("data").equals(bytes), made.read("conf")]).toEqual([true, "port 80"]);
});
