import { createHash } from "node:crypto";
import { pluginArchive, THING } from "./plugins.js";
import { serve } from "./registry.js";

/**
 * Answers as an npm registry with one version of each of `archives`. It stands in for verdaccio where a test needs to
 * see requests or to break them.
 */
export function answerAsRegistry(archives, tarballBase) {
  return (request, response) => {
    const [, name, ending] = /([^/]*?)(\.tgz)?$/.exec(request.url);
    const archive = archives[decodeURIComponent(name)];
    if (archive === undefined) return response.writeHead(404).end();
    if (ending) return response.end(archive);
    const here = `${request.socket.encrypted ? "https" : "http"}://${request.headers.host}/`;
    const integrity = `sha512-${createHash("sha512").update(archive).digest("base64")}`;
    const dist = { tarball: `${tarballBase ?? here}${name}.tgz`, integrity };
    response.end(JSON.stringify({ "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": { dist } } }));
  };
}

/** Gives a project the plugin `acme`, from a registry that stops answering once `isSilent` is set. */
export async function withRegistry(made) {
  const answer = answerAsRegistry({ acme: pluginArchive() });
  const state = { isSilent: false };
  const { url, server } = await serve((request, response) => state.isSilent || answer(request, response));
  made.write({ ".npmrc": `registry=${url}\nfetch-retries=0\n`, "app.yaml": THING });
  return Object.assign(state, { server });
}
