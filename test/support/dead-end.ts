import { once } from "node:events";
import { createServer } from "node:net";

/** A server that hangs up on everyone, so that a test which forgets its own registry fails without leaving loopback. */
export default async function setUp({ provide }) {
  const server = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  await once(server, "listening");
  provide("deadEnd", `http://127.0.0.1:${server.address().port}`);
  return () => server.close();
}
