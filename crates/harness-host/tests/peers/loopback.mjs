// Loaded with `node --import`. Other people's test servers listen on every interface; this keeps them on loopback and
// prints each port. Passing a host to `listen` would bind later, and some of them read their port at once.
import { Server } from "node:net";

const bind = Server.prototype._listen2;
Server.prototype._listen2 = function (_address, port, _family, ...rest) {
  bind.call(this, "127.0.0.1", port, 4, ...rest);
  const { address, port: bound } = this.address();
  console.log(`http://${address}:${bound}`);
};
