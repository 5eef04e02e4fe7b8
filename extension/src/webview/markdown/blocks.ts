import { Lexer, type Token } from "marked";

/** New text can still change the last block, and join it to the one before a blank line. */
const OPEN_BLOCKS = 3;

export function lex(source: string): Token[] {
  try {
    return Lexer.lex(source, { gfm: true, breaks: true });
  } catch {
    // Thousands of nested quotes or lists overflow the lexer's stack.
    return [{ type: "paragraph", raw: source, tokens: [{ type: "escape", raw: source, text: source }] }];
  }
}

/** Lexes a growing text in time that depends on its open end alone. Finished blocks keep their identity. */
export class StreamingLexer {
  private settled: Token[] = [];
  private settledText = "";

  lex(text: string): Token[] {
    const source = text.replace(/\r\n?/g, "\n");
    if (!source.startsWith(this.settledText)) {
      this.settled = [];
      this.settledText = "";
    }
    const tail = lex(source.slice(this.settledText.length));
    const blocks = [...this.settled, ...tail];
    for (const token of tail.slice(0, -OPEN_BLOCKS)) {
      if (!source.startsWith(token.raw, this.settledText.length)) break;
      this.settled.push(token);
      this.settledText += token.raw;
    }
    return blocks;
  }
}
