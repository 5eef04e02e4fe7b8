// Loaded with `node --import`. Other people's test servers listen on every interface; this keeps them on loopback and
// prints each port.
import { Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) {
  const ready = rest.filter((argument) => typeof argument === "function");
  listen.call(this, Number(port), "127.0.0.1", ...ready);
  return this.once("listening", () => console.log(`http://127.0.0.1:${this.address().port}`));
};
