/** A PNG of two by two pixels. */
export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAIAAAACCAIAAAD91JpzAAAAFklEQVR4nGMwKDgQsOACg8OChgcHEgAqXgaBMUReVQAAAABJRU5ErkJggg==",
  "base64",
);

export function imageFile(name: string, buffer: Buffer = PNG): { name: string; mimeType: string; buffer: Buffer } {
  return { name, mimeType: "image/png", buffer };
}
