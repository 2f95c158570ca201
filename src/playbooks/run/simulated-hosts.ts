import type { Host } from "../connections/host.js";
import type { HostConnector } from "./context.js";

const SUCCESS = { rc: 0, out: "", err: "" };

export const SIMULATED_HOST: Host = {
  system: async () => ({ kernel: "Linux", architecture: "x86_64" }),
  stat: async () => null,
  statAll: async (requests) => requests.map(() => null),
  read: async () => Buffer.alloc(0),
  write: async () => ({ notes: [] }),
  validate: async () => SUCCESS,
  scratch: async (parent) => parent,
  run: async () => SUCCESS,
  shell: async () => SUCCESS,
  runProgram: async () => ({ ...SUCCESS, out: "{}" }),
};

/** For Jet's `__simulate`: no host is reached. Each host has no files, and every command succeeds with no output. */
export const SIMULATED_HOSTS: HostConnector = {
  use: (_target, _access, work) => work(SIMULATED_HOST),
  close: async () => {},
  abort: async () => {},
};
