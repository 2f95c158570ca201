import { expect, test } from "vitest";
import { onHost } from "../support/playbooks.js";

export const levels = (...paths) => ({ version: 5, hierarchy: paths.map((path, at) => ({ name: `L${at}`, path })) });
export const BY_SYSTEM = {
  "hiera.yaml": levels("hosts/%{facts.host}.yaml", "os/%{facts.jet_os_type}.yaml", "common.yaml"),
  "data/os/Linux.yaml": "pkg: linux\nwanted: true",
  "data/os/MacOS.yaml": "pkg: linux\nwanted: true",
  "data/common.yaml": "pkg: common\nwanted: false\naddress: localhost",
};
export const echoLookup = (key) => `- !echo {msg: "{{ lookup '${key}' }}"}\n`;

export function factCases(transport) {
  test(`is gathered for a level, ${transport}`, async (context) => {
    const { run } = await onHost(context, transport, { files: BY_SYSTEM });
    const tasks = `- !echo {msg: !Call [lookup, pkg], with: {condition: "(lookup 'wanted')"}}\n- !facts\n${echoLookup("pkg")}`;
    for (const command of ["plan", "apply"])
      expect(await run(command, tasks)).toMatchObject({ echoed: ["linux", "linux"], stderr: "" });
  });
}
