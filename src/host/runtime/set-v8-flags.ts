// The worker imports this file first. Any earlier, the thread would boot slowly: Node.js stops using the precompiled code
// of its own modules once a flag has changed. Any later, the main thread would parse more YAML without the flags.
import { setFlagsFromString } from "node:v8";
import { workerData } from "node:worker_threads";
import type { WorkerData } from "./protocol.js";

// The list is empty unless the command line started this thread.
for (const flag of (workerData as WorkerData).v8Flags) setFlagsFromString(flag);
