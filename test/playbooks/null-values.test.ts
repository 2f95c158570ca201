import { expect, test } from "vitest";
import { failure } from "../support/alternate-root.js";
import { onHost } from "../support/playbooks.js";

const more = 'vars: {nul: null, empty: ""}';
const POST = "url: http://127.0.0.1:1/, method: POST";
const REPOSITORY = "name: a, uris: http://127.0.0.1:1/, suites: a, components: a";

test.for([
  ["copy", "dest: kept", "content"],
  ["copy", "dest: kept, content: x", "validate"],
  ["http", POST, "body"],
  ["http", `${POST}, url_username: a`, "url_password"],
  ["download", "url: http://127.0.0.1:1/, dest: kept", "checksum"],
  ["unarchive", "src: kept, remote_src: true, dest: out", "exclude"],
  ["wait_for", "path: kept", "search_regex"],
  ["sysctl", "key: net.ipv4.ip_default_ttl", "value"],
  ["user", "user: ada", "password"],
  ["user", "user: ada", "home"],
  ["authorized_key", "user: ada", "key"],
  ["apt", "update_cache: false", "package"],
  ["git", "repo: a, path: out", "version"],
  ["deb822_repository", REPOSITORY, "signed_by"],
  ["deb822_repository", `${REPOSITORY}, signed_by: /a`, "fingerprint"],
])("!%s {%s} refuses a null under %s", async ([tag, keys, key], context) => {
  const { plan } = await onHost(context, "local", { files: { kept: "old" } });
  for (const value of ['"{{ nul }}"', "!Var nul"])
    expect(await plan(`- !${tag} { ${keys}, ${key}: ${value} }`, { more })).toMatchObject(failure(key));
});

test.for([
  '!http { url: "http://127.0.0.1:1/users/{{ nul }}", method: DELETE }',
  `!http { ${POST}, headers: { X-Key: "{{ nul }}" } }`,
  '!authorized_key { user: ada, key: "{{ empty }}\\n{{ nul }}", exclusive: true }',
])("%s is refused", async (task, context) => {
  const { plan } = await onHost(context, "local");
  expect(await plan(`- ${task}`, { more })).toMatchObject(failure("null value"));
});

test("empty text, and a null among other text, are still content", async (context) => {
  const { made, apply } = await onHost(context, "local");
  await apply('- !copy { dest: a, content: "{{ empty }}" }\n- !copy { dest: b, content: "x={{ nul }}" }', { more });
  expect([made.read("a"), made.read("b")]).toEqual(["", "x="]);
});
