import type { Connection } from "../aws/connection.js";
import type { Artifact } from "../prepared.js";
import { ArtifactBucket } from "./bucket.js";

const AT_ONCE = 4;

/** Checks the bucket, then uploads what it does not have. */
export async function uploadArtifacts(aws: Connection, name: string, artifacts: Iterable<Artifact>): Promise<void> {
  const bucket = new ArtifactBucket(aws, name);
  await bucket.check();
  const waiting = [...artifacts];

  async function work(): Promise<void> {
    for (let artifact = waiting.shift(); artifact !== undefined; artifact = waiting.shift()) {
      if (await bucket.has(artifact)) continue;
      await bucket.put(artifact);
      aws.io.notifyStatus(`Uploaded ${artifact.name} to s3://${name}/${artifact.key}`);
    }
  }

  // After a failure, no further upload starts.
  await Promise.all(Array.from({ length: AT_ONCE }, work)).finally(() => waiting.splice(0));
}
