// vscode-jsonrpc frames messages with headers; the host writes one message a line.

import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import {
  AbstractMessageReader,
  AbstractMessageWriter,
  type DataCallback,
  type Disposable,
  type Message,
} from "vscode-jsonrpc/node";

export class LineReader extends AbstractMessageReader {
  constructor(private readonly input: Readable) {
    super();
  }

  listen(callback: DataCallback): Disposable {
    const lines = createInterface({ input: this.input }).on("line", (line) => {
      try {
        callback(JSON.parse(line));
      } catch (error) {
        this.fireError(error);
      }
    });
    return { dispose: () => lines.close() };
  }
}

/** JSON.stringify escapes a lone surrogate, which a cut selection can hold and Rust's strings cannot. */
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}

export class LineWriter extends AbstractMessageWriter {
  constructor(private readonly output: Writable) {
    super();
    output.on("error", (error) => this.fireError(error));
  }

  async write(message: Message): Promise<void> {
    this.output.write(`${JSON.stringify(message, wellFormed)}\n`);
  }

  end(): void {
    this.output.end();
  }
}
