// What an executable's headers say about where it can run.

/** @typedef {{ target: string, needs: string | undefined }} Executable `needs` is what the system may not have. */

const ELF_INTERPRETER_SEGMENT = 3;

/**
 * @param {Buffer} bytes
 * @returns {Executable}
 */
export function describeExecutable(bytes) {
  const magic = bytes.toString("latin1", 0, 4);
  if (magic === "\x7fELF") return elf(bytes);
  if (magic === "\xcf\xfa\xed\xfe") return machO(bytes);
  if (magic.startsWith("MZ")) return portableExecutable(bytes);
  return { target: "no known platform", needs: undefined };
}

/**
 * @param {number} machine
 * @param {Record<number, string>} names
 */
function architecture(machine, names) {
  return names[machine] ?? "unknown";
}

/** @param {Buffer} bytes */
function elf(bytes) {
  const [table, entryBytes] = [Number(bytes.readBigUInt64LE(32)), bytes.readUInt16LE(54)];
  const segments = Array.from({ length: bytes.readUInt16LE(56) }, (_, at) =>
    bytes.readUInt32LE(table + at * entryBytes),
  );
  return {
    target: `linux-${architecture(bytes.readUInt16LE(18), { 62: "x64", 183: "arm64" })}`,
    needs: segments.includes(ELF_INTERPRETER_SEGMENT) ? "the system's C library" : undefined,
  };
}

/** @param {Buffer} bytes */
function machO(bytes) {
  return { target: `darwin-${architecture(bytes.readUInt8(4), { 7: "x64", 12: "arm64" })}`, needs: undefined };
}

/** @param {Buffer} bytes */
function portableExecutable(bytes) {
  const machine = bytes.readUInt16LE(bytes.readUInt32LE(60) + 4);
  return {
    target: `win32-${architecture(machine, { 34404: "x64", 43620: "arm64" })}`,
    needs: /vcruntime\d+\.dll|libunwind\.dll/i.exec(bytes.toString("latin1"))?.[0],
  };
}
